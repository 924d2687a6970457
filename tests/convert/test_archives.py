import io
import tarfile
import zipfile

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.converters.sources.archives import is_archive, unpack
from support.converting import convert, refusal


def write_tar(path, *entries):
    """An entry is a name and its bytes, or a name, a type and a link's target."""
    with tarfile.open(path, "w:gz") as archive:
        for name, *rest in entries:
            info, data = tarfile.TarInfo(name), b""
            if len(rest) == 1:
                data, info.size = rest[0], len(rest[0])
            else:
                info.type, info.linkname = rest
            archive.addfile(info, io.BytesIO(data))
    return path


def write_zip(path, *entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


WRITERS = {"a.tar.gz": write_tar, "A.ZIP": write_zip}


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("member", ["../escaped", "a/../../escaped", "..\\escaped", "{}/escaped"])
def test_a_member_outside_the_folder_is_refused(name, member, tmp_path):
    archive = WRITERS[name](tmp_path / name, (member.format(tmp_path), b"x"))
    with pytest.raises(UserError, match="leads outside"):
        unpack(archive, tmp_path / "into", 1e6)
    assert list(files(tmp_path)) == [name]


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_a_link_out_of_the_folder_is_refused(kind, tmp_path):
    archive = write_tar(tmp_path / "a.tgz", ("door", kind, str(tmp_path)), ("door/escaped", b"x"))
    with pytest.raises(UserError, match="leads outside"):
        unpack(archive, tmp_path / "into", 1e6)
    assert not (tmp_path / "escaped").exists()


def test_a_link_inside_the_folder_gives_the_file(tmp_path):
    link = ("m/dict.de.txt", tarfile.SYMTYPE, "dict.en.txt")
    unpack(write_tar(tmp_path / "a.tgz", link, ("./m/dict.en.txt", b"x")), tmp_path / "into", 1e6)
    assert files(tmp_path / "into") == {"m/dict.de.txt": b"x", "m/dict.en.txt": b"x"}


def test_archives_from_windows_and_macos(tmp_path):
    entries = [("m\\", b""), ("m\\model.pt", b"x"), ("__MACOSX/m/._model.pt", b"y")]
    unpack(write_zip(tmp_path / "a.zip", *entries), tmp_path / "into", 1e6)
    assert files(tmp_path / "into") == {"m/model.pt": b"x"}


@pytest.mark.parametrize("name", WRITERS)
def test_an_archive_past_the_limit_is_refused(name, tmp_path, output):
    archive = WRITERS[name](tmp_path / name, ("a", bytes(600_000)), ("b", bytes(600_000)))
    message = refusal(convert(archive, output, "--max-unpacked-gb", "0.001"), output)
    assert "unpacks to more than 1.0 MB" in message


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_archive_is_refused(name, tmp_path):
    archive = WRITERS[name](tmp_path / name, ("a", bytes(range(256)) * 4000))
    archive.write_bytes(archive.read_bytes()[:2000])
    with pytest.raises(UserError, match="cut short"):
        unpack(archive, tmp_path / "into", 1e9)


def test_a_checkpoint_named_like_a_tar_file_is_no_archive(tmp_path):
    assert not is_archive(write_zip(tmp_path / "model.pth.tar"))
