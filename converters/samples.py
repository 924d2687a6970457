"""Sentences for `--check`, when the user brings none."""

_TEXT = {
    "en": """
        A man is reading a book.
        Two children are playing with a red ball in the garden.
        The train leaves at 7:45 and arrives before noon.
        Where can I buy a ticket?
        It's a well-known story, but nobody believes it.
        "Please close the window," she said.
        The old bridge was built in 1898.
        We walked home because the bus did not come.
        A woman in a blue coat is waiting at the door.
        Thank you very much!
        The price rose by 12% last year.
        My brother's dog sleeps under the kitchen table.
        If it rains tomorrow, the game will be cancelled.
        Several people are sitting on a bench near the river.
        The committee (five members) meets on Monday.
        How many languages do you speak?
        The doctor told him to drink more water.
        They sell bread, cheese and fresh fruit.
        The meeting was unexpectedly short.
        Good night.
    """,
    "de": """
        Ein Mann liest ein Buch.
        Zwei Kinder spielen im Garten mit einem roten Ball.
        Der Zug fährt um 7:45 Uhr ab.
        Wo kann ich eine Fahrkarte kaufen?
        Die alte Brücke wurde 1898 gebaut.
        Wir gingen zu Fuß, weil der Bus nicht kam.
        Sie verkaufen Brot, Käse und frisches Obst.
        Vielen Dank für die E-Mail!
    """,
    "fr": """
        Un homme lit un livre.
        Deux enfants jouent dans le jardin avec un ballon rouge.
        Le train part à 7 h 45.
        Où puis-je acheter un billet ?
        Le vieux pont a été construit en 1898.
        Nous sommes rentrés à pied, car le bus n'est pas venu.
        Ils vendent du pain, du fromage et des fruits.
        Merci beaucoup !
    """,
    "es": """
        Un hombre lee un libro.
        Dos niños juegan en el jardín con una pelota roja.
        El tren sale a las 7:45.
        ¿Dónde puedo comprar un billete?
        El viejo puente se construyó en 1898.
        Volvimos a pie porque el autobús no llegó.
        Venden pan, queso y fruta fresca.
        ¡Muchas gracias!
    """,
    "ru": """
        Мужчина читает книгу.
        Двое детей играют в саду с красным мячом.
        Поезд отправляется в 7:45.
        Где можно купить билет?
        Старый мост построили в 1898 году.
        Мы пошли пешком, потому что автобус не пришёл.
        Они продают хлеб, сыр и свежие фрукты.
        Большое спасибо!
    """,
    "zh": """
        一个男人在看书。
        两个孩子在花园里玩红色的球。
        火车七点四十五分出发。
        我在哪里可以买票？
        这座老桥建于1898年。
        因为公共汽车没有来，我们走回了家。
        他们卖面包、奶酪和新鲜水果。
        非常感谢！
    """,
}

SAMPLES = {
    language: [line.strip() for line in text.strip().split("\n")]
    for language, text in _TEXT.items()
}
