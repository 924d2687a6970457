"""Sentences to try a model on, when the user brings none. A language model wrote them."""

import random
from collections.abc import Sequence

from ct2serve.bundle.language_tags import closest

# A multilingual model is tested on the first languages of this table that it has.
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
    "pt": """
        Um homem está lendo um livro.
        Duas crianças brincam no jardim com uma bola vermelha.
        O trem sai às 7:45.
        Onde posso comprar um bilhete?
        A ponte velha foi construída em 1898.
        Voltamos a pé porque o ônibus não veio.
        Eles vendem pão, queijo e fruta fresca.
        Muito obrigado!
    """,
    "it": """
        Un uomo legge un libro.
        Due bambini giocano in giardino con una palla rossa.
        Il treno parte alle 7:45.
        Dove posso comprare un biglietto?
        Il vecchio ponte fu costruito nel 1898.
        Siamo tornati a piedi perché l'autobus non è arrivato.
        Vendono pane, formaggio e frutta fresca.
        Grazie mille!
    """,
    "nl": """
        Een man leest een boek.
        Twee kinderen spelen in de tuin met een rode bal.
        De trein vertrekt om 7.45 uur.
        Waar kan ik een kaartje kopen?
        De oude brug werd in 1898 gebouwd.
        We liepen naar huis omdat de bus niet kwam.
        Ze verkopen brood, kaas en vers fruit.
        Hartelijk dank!
    """,
    "pl": """
        Mężczyzna czyta książkę.
        Dwoje dzieci bawi się w ogrodzie czerwoną piłką.
        Pociąg odjeżdża o 7:45.
        Gdzie mogę kupić bilet?
        Stary most zbudowano w 1898 roku.
        Wróciliśmy pieszo, bo autobus nie przyjechał.
        Sprzedają chleb, ser i świeże owoce.
        Dziękuję bardzo!
    """,
    "uk": """
        Чоловік читає книжку.
        Двоє дітей граються в саду червоним м'ячем.
        Потяг вирушає о 7:45.
        Де можна купити квиток?
        Старий міст збудували 1898 року.
        Ми пішли пішки, бо автобус не приїхав.
        Вони продають хліб, сир і свіжі фрукти.
        Щиро дякую!
    """,
    "cs": """
        Muž čte knihu.
        Dvě děti si hrají na zahradě s červeným míčem.
        Vlak odjíždí v 7:45.
        Kde si mohu koupit jízdenku?
        Starý most byl postaven v roce 1898.
        Šli jsme domů pěšky, protože autobus nepřijel.
        Prodávají chléb, sýr a čerstvé ovoce.
        Mockrát děkuji!
    """,
    "sv": """
        En man läser en bok.
        Två barn leker med en röd boll i trädgården.
        Tåget går klockan 7.45.
        Var kan jag köpa en biljett?
        Den gamla bron byggdes 1898.
        Vi gick hem eftersom bussen inte kom.
        De säljer bröd, ost och färsk frukt.
        Tack så mycket!
    """,
    "fi": """
        Mies lukee kirjaa.
        Kaksi lasta leikkii puutarhassa punaisella pallolla.
        Juna lähtee kello 7.45.
        Mistä voin ostaa lipun?
        Vanha silta rakennettiin vuonna 1898.
        Kävelimme kotiin, koska bussi ei tullut.
        He myyvät leipää, juustoa ja tuoreita hedelmiä.
        Paljon kiitoksia!
    """,
    "tr": """
        Bir adam kitap okuyor.
        İki çocuk bahçede kırmızı bir topla oynuyor.
        Tren saat 7.45'te kalkıyor.
        Nereden bilet alabilirim?
        Eski köprü 1898 yılında yapıldı.
        Otobüs gelmediği için eve yürüdük.
        Ekmek, peynir ve taze meyve satıyorlar.
        Çok teşekkür ederim!
    """,
    "ar": """
        رجل يقرأ كتابا.
        طفلان يلعبان بكرة حمراء في الحديقة.
        يغادر القطار في الساعة 7:45.
        أين يمكنني شراء تذكرة؟
        بني الجسر القديم في عام 1898.
        عدنا إلى البيت سيرا لأن الحافلة لم تأت.
        يبيعون الخبز والجبن والفاكهة الطازجة.
        شكرا جزيلا!
    """,
    "hi": """
        एक आदमी किताब पढ़ रहा है।
        दो बच्चे बगीचे में लाल गेंद से खेल रहे हैं।
        ट्रेन 7:45 पर रवाना होती है।
        मैं टिकट कहाँ खरीद सकता हूँ?
        पुराना पुल 1898 में बनाया गया था।
        बस नहीं आई, इसलिए हम पैदल घर गए।
        वे रोटी, पनीर और ताज़े फल बेचते हैं।
        बहुत धन्यवाद!
    """,
    "ja": """
        男の人が本を読んでいます。
        二人の子供が庭で赤いボールで遊んでいます。
        電車は7時45分に出発します。
        切符はどこで買えますか？
        その古い橋は1898年に建てられました。
        バスが来なかったので、歩いて帰りました。
        パンとチーズと新鮮な果物を売っています。
        どうもありがとうございます。
    """,
    "ko": """
        한 남자가 책을 읽고 있습니다.
        두 아이가 정원에서 빨간 공을 가지고 놀고 있습니다.
        기차는 7시 45분에 출발합니다.
        표는 어디에서 살 수 있습니까?
        그 오래된 다리는 1898년에 지어졌습니다.
        버스가 오지 않아서 우리는 집까지 걸어갔습니다.
        그들은 빵과 치즈와 신선한 과일을 팝니다.
        정말 감사합니다!
    """,
    "vi": """
        Một người đàn ông đang đọc sách.
        Hai đứa trẻ đang chơi với quả bóng đỏ trong vườn.
        Tàu khởi hành lúc 7 giờ 45.
        Tôi có thể mua vé ở đâu?
        Cây cầu cũ được xây vào năm 1898.
        Chúng tôi đi bộ về nhà vì xe buýt không đến.
        Họ bán bánh mì, phô mai và trái cây tươi.
        Cảm ơn rất nhiều!
    """,
    "id": """
        Seorang pria sedang membaca buku.
        Dua anak bermain dengan bola merah di kebun.
        Kereta berangkat pukul 7.45.
        Di mana saya bisa membeli tiket?
        Jembatan tua itu dibangun pada tahun 1898.
        Kami berjalan pulang karena bus tidak datang.
        Mereka menjual roti, keju, dan buah segar.
        Terima kasih banyak!
    """,
}

SAMPLES = {
    language: [line.strip() for line in text.strip().split("\n")]
    for language, text in _TEXT.items()
}

# Sentences that say the same in every language, in the same order: those that have six words or
# more in English. A checker's scale is measured on them, so a change here moves every threshold.
PARALLEL = {
    language: [lines[n] for n in ((0, 1, 3, 6, 7, 17) if language == "en" else (0, 1, 3, 4, 5, 6))]
    for language, lines in SAMPLES.items()
}

_FREQUENT_WORDS = 300


def samples_in(language: str) -> list[str]:
    """The built-in sentences for a language, however its code is spelled. There may be none."""
    found = closest(language, SAMPLES)
    return SAMPLES[found[1]] if found else []


def parallel_among(known: Sequence[str]) -> tuple[str, ...]:
    """The languages of `PARALLEL` that an encoder of these languages reads."""
    return tuple(language for language in PARALLEL if closest(language, known))


def word_strings(vocabulary: Sequence[str], count: int) -> list[list[str]]:
    """Random sequences of a model's frequent words, as input where there are too few sentences.

    Vocabularies are mostly sorted by frequency. The strings are the same on every call.
    """
    mark = "▁" if any(token.startswith("▁") for token in vocabulary) else ""
    words = [t for t in vocabulary if t.startswith(mark) and t.removeprefix(mark).isalpha()]
    words = ([word for word in words if len(word) > 2] or words or list(vocabulary))[
        :_FREQUENT_WORDS
    ]
    stop = ["."] if "." in vocabulary else []
    choose = random.Random(0).choices
    return [[*choose(words, k=3 + n % 3), *stop] for n in range(count)]
