"""Small translation memories, from English into German."""

from xml.sax.saxutils import escape


def write_tmx(path, translations):
    units = "".join(
        f'<tu><tuv xml:lang="en"><seg>{escape(source)}</seg></tuv>'
        f'<tuv xml:lang="de"><seg>{escape(target)}</seg></tuv></tu>\n'
        for source, target in translations.items()
    )
    path.write_text(f'<tmx version="1.4"><header srclang="en"/><body>\n{units}</body></tmx>\n')
    return path
