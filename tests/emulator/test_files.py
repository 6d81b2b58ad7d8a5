"""The board's volumes, as `open`, `os` and `ml.Model` see them."""

import errno
import unicodedata

import pytest

from support.graphs import identity

BUNDLED = "blazeface_front_128.tflite"


@pytest.fixture
def card(tmp_path):
    folder = tmp_path / "ma carte à moi"
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "Notes.TXT").write_bytes("é\r\nb\n".encode())
    (tmp_path / "outside.txt").write_text("not on the card")
    return folder


def value(camera, expression, **options):
    return eval(camera.run_source(f"import os\nprint(repr({expression}))", **options).output)


def errno_of(camera, statement, **options):
    script = f"import os\ntry: {statement}\nexcept OSError as e: print(e.args[0], e.errno)"
    first, second = camera.run_source(script, **options).output.split()
    assert first == second
    return int(first)


def test_the_scripts_folder_is_the_card_and_the_current_folder(camera, card):
    (card / "main.py").write_text("import os\nprint(os.getcwd(), os.listdir(), os.listdir('/'))")
    run = camera.run(card / "main.py")
    assert run.lines == ["/sdcard ['data', 'main.py'] ['flash', 'rom', 'sdcard']"]


def test_text_is_utf8_with_line_ends_untouched_and_names_ignore_case(camera, card):
    assert value(camera, "list(open('DATA/notes.txt'))", sdcard=card) == ["é\r\n", "b\n"]


def test_a_new_file_is_found_in_any_case(camera):
    script = "import os\nopen('Log.txt', 'w').write('a'); open('LOG.TXT', 'a').write('b')\n"
    script += "print([(name, open(name).read()) for name in os.listdir()])"
    assert camera.run_source(script).lines == ["[('Log.txt', 'ab')]"]


def test_accents_match_however_they_are_composed(camera, card):
    (card / unicodedata.normalize("NFD", "modèle 1.tflite")).write_bytes(identity((1, 5)))
    shape = value(camera, "__import__('ml').Model('modèle 1.tflite').input_shape", sdcard=card)
    assert shape == ((1, 5),)


def test_writing(camera, card):
    script = """
import os
os.mkdir("logs"); os.chdir("logs")
with open("a.txt", "w") as f: f.write("é\\n"); f.write(b"b"); print(3, file=f)
os.rename("a.txt", "../b.txt"); os.chdir(".."); os.rmdir("logs"); os.remove("data/notes.txt")
left_open = open("b.txt", "ab"); left_open.write("!")
def keep(): return left_open
print(os.stat("b.txt")[6], os.stat("data")[0], list(os.ilistdir()))
"""
    run = camera.run_source(script, sdcard=card)
    assert run.lines == ["6 16384 [('b.txt', 32768, 0, 6), ('data', 16384, 0, 0)]"]
    assert (card / "b.txt").read_bytes() == "é\nb3\n!".encode()
    assert not any((card / "data").iterdir())


def test_dots_do_not_leave_a_volume(camera, card):
    for path in (
        "../outside.txt",
        "/sdcard/data/../../outside.txt",
        str(card.parent / "outside.txt"),
    ):
        assert errno_of(camera, f"open({path!r})", sdcard=card) == errno.ENOENT
    camera.run_source("open('../../made.txt', 'w').close()", sdcard=card)
    assert (card / "made.txt").exists()


@pytest.mark.parametrize(
    ("statement", "number"),
    [
        ("open('absent')", errno.ENOENT),
        ("open('absent/new', 'w')", errno.ENOENT),
        ("open('/new', 'w')", errno.ENOENT),
        ("open('data')", errno.EISDIR),
        ("os.stat('absent')", errno.ENOENT),
        ("os.listdir('absent')", errno.ENOENT),
        ("os.chdir('absent')", errno.ENOENT),
        ("os.mkdir('data')", errno.EEXIST),
        ("os.rmdir('/flash')", errno.EPERM),
        ("os.rename('data', '/flash/data')", errno.EPERM),
        ("open('/rom/new', 'w')", errno.EROFS),
        (f"open('/rom/{BUNDLED}', 'r+b')", errno.EROFS),
        (f"os.remove('/rom/{BUNDLED}')", errno.EROFS),
    ],
)
def test_errors_have_the_boards_numbers(camera, card, statement, number):
    assert errno_of(camera, statement, sdcard=card) == number


def test_rom_is_laid_over_the_bundled_model(camera, card):
    assert value(camera, "os.listdir('/rom')", rom=card) == [BUNDLED, "data"]
    (card / BUNDLED).write_bytes(b"mine")
    assert value(camera, f"open('/rom/{BUNDLED}', 'rb').read()", rom=card) == b"mine"


def test_a_stock_model_that_is_not_bundled_says_how_to_get_it(camera):
    with pytest.raises(OSError, match=r"yolo_lc_192.*mlcam pull DIR.*--rom DIR") as caught:
        camera.run_source("import ml; ml.Model('/rom/yolo_lc_192.tflite')")
    assert caught.value.errno == errno.ENOENT


def test_a_stock_model_by_its_old_bare_name_is_pointed_to_rom(camera):
    with pytest.raises(OSError, match=r"/rom/person_detect\.tflite"):
        camera.run_source("import ml; ml.Model('person_detect')")


def test_rom_has_the_partitions_size(camera, card):
    options = {"rom": card, "board": "openmv-h7"}
    for name, size in (("a", 100 * 1024), ("b", 28 * 1024), ("c", 1)):
        (card / name).write_bytes(bytes(size))
    assert value(camera, "os.statvfs('/rom')[1] * os.statvfs('/rom')[2]", **options) == 128 * 1024
    assert value(camera, "len([open('/rom/' + n) for n in 'abab'])", **options) == 4
    assert errno_of(camera, "[open('/rom/' + n) for n in 'abc']", **options) == errno.ENOSPC


def test_a_board_with_no_slot_boots_from_flash(camera, card):
    (card / "main.py").write_text("import os\nprint(os.getcwd(), os.listdir())\nopen('/sdcard/x')")
    with pytest.raises(OSError, match="openmv-ae3 has no card slot"):
        camera.run(card / "main.py", board="openmv-ae3")
    assert camera.last.lines == ["/flash ['data', 'main.py']"]
    with pytest.raises(ValueError, match=r"no card slot.*--flash"):
        camera.run(card / "main.py", board="openmv-ae3", sdcard=card)


def test_flash_lasts_as_long_as_the_camera(camera):
    camera.run_source("open('/flash/count', 'w').write('7')")
    assert value(camera, "open('/flash/count').read()") == "7"


@pytest.mark.parametrize(("path", "copied"), [("/rom/", False), ("/sdcard/", True)])
def test_mem_free_shows_a_model_until_it_is_collected(camera, tmp_path, path, copied):
    (tmp_path / "m.tflite").write_bytes(identity((1, 5000)) + bytes(20_000))
    script = f"""
import gc, ml
free, used = gc.mem_free(), gc.mem_alloc()
model = ml.Model("{path}m.tflite")
model.myself = model
print(free - gc.mem_free(), gc.mem_alloc() - used, model.ram + model.len * {copied})
del model
gc.collect()
print(free - gc.mem_free())
"""
    run = camera.run_source(script, rom=tmp_path, sdcard=tmp_path)
    taken, allocated, cost, left = map(int, run.output.split())
    assert taken == allocated == pytest.approx(cost, abs=32)
    assert left == 0
