"""RELOAD files and the API that edits formations."""

import struct
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from port.ohrrpgce import Bonus, Damaged, Formations, ReloadError, Stance, TooLarge, heroform, lumps, reload, vli
from port.ohrrpgce.tree import Document

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
DEFAULTS = [(16, 40), (24, 60), (32, 80), (40, 100)]


def encoded(*children, root=b"heroforms"):
    """Each node is its name, its value and its children."""
    document = Document(root)

    def add(parent, name, value=None, *children):
        node = document.append(parent, name.encode(), value)
        for child in children:
            add(node, *child)

    for child in children:
        add(document.root, *child)
    return reload.dump(document)


def planned(x):
    bonus = ("bonus", None, ("stat", 2, ("amount", -5), ("percent", 1.5)))
    stances = [("stance", 0, ("x", x), ("y", 2), ("flipped", 1), bonus), ("stance", 1, ("y", 9))]
    return encoded(("form", 3, ("slot", 1, *stances), ("slot", 7, ("stance", 0))), ("note", b"mine\0"))


def lump(name, data):
    return name + b"\0" + struct.pack("<HH", len(data) >> 16, len(data) & 0xFFFF) + data


def written(path, data):
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("value, text", [(63, "3f"), (64, "8001"), (365, "ad05"), (-1, "40"), (-65, "c001")])
def test_a_vli_is_neither_leb128_nor_zigzag(value, text):
    assert (vli.write(value).hex(), vli.read(BytesIO(bytes.fromhex(text)))) == (text, value)


@seeded
@given(st.integers(-(2**63), 2**63 - 1))
def test_every_vli_reads_back(value):
    assert vli.read(BytesIO(vli.write(value))) == value


values = st.none() | st.integers(-(2**63), 2**63 - 1) | st.floats() | st.binary(max_size=70)
leaves = st.tuples(st.sampled_from(["", "a", "A", "form"]), values)
nodes = st.recursive(leaves, lambda inner: st.builds(lambda a, b: (*a, *b), leaves, st.lists(inner)), max_leaves=8)


@seeded
@given(st.lists(nodes, max_size=3), st.booleans())
def test_a_document_rewrites_byte_for_byte(children, lazy):
    data = encoded(*children)
    document = reload.load(data, lazy=lazy)
    assert (reload.dump(document), document.flaws) == (data, [])


def test_any_damage_is_refused_or_survives_a_rewrite():
    sound, refused = planned(1), 0
    changed = [sound[:at] + bytes([byte]) + sound[at + 1 :] for at in range(len(sound)) for byte in (0, 7, 0xFF)]
    for data in changed:
        try:
            reload.dump(reload.load(data, lazy=True))
            document = reload.load(data)
        except ReloadError:
            refused += 1
            continue
        again = reload.dump(document)
        assert document.flaws or again == data or len(again) < len(data)  # a padded VLI shrinks
    assert 0 < refused < len(changed)


def nested(depth):
    body = b""
    for level in range(depth):
        body = struct.pack("<i3B", len(body) + 3, 0, 0, level > 0) + body
    return struct.pack("<4sBii", b"RELD", 1, 13, 13 + len(body)) + body + b"\0"


def test_limits_are_exact_and_never_count_as_damage(monkeypatch):
    assert reload.dump(reload.load(nested(reload.DEEPEST))) == nested(reload.DEEPEST)
    many_names = nested(1)[:-1] + vli.write(2**30)
    for data in (nested(reload.DEEPEST + 1), many_names, nested(1) + bytes(reload.LARGEST)):
        with pytest.raises(TooLarge, match="limit"):
            heroform.save([heroform.Hero()] * 4, data, 0)
    monkeypatch.setattr(reload, "MOST_NODES", 1000)
    body = struct.pack("<i2B", 0, 0, 0) + vli.write(2**30) + struct.pack("<i3B", -4, 0, 0, 0)
    with pytest.raises(TooLarge, match="more nodes"):  # a child whose size leads back to itself
        heroform.last_id(struct.pack("<4sBii", b"RELD", 1, 13, 13 + len(body)) + body + b"\0")


def test_planned_nodes_are_shown_and_ignored_as_the_engine_ignores_them(tmp_path):
    formations = Formations(written(tmp_path / "a.reld", planned(1)))
    assert formations.numbers == [3]
    assert formations.stances(3) == [
        Stance(1, 0, 1, 2, True, (Bonus(2, -5, 1.5),)),
        Stance(1, 1, None, 9, False, ()),
        Stance(7, 0, None, None, False, ()),
    ]
    assert formations.positions(3) == [DEFAULTS[0], (1, 2), *DEFAULTS[2:]]
    assert formations.positions(0) == DEFAULTS


def rpg(heroforms):
    return lump(b"BIG.ITM", bytes(range(256)) * 480) + lump(b"HEROFORM.RELD", heroforms) + lump(b"LAST", b"end")


@pytest.mark.parametrize("kind", ["reld", "rpg", "rpgdir"])
def test_an_edit_changes_nothing_else(kind, tmp_path):
    path = file = tmp_path / f"Game.{kind.upper()}"
    if kind == "rpgdir":
        path.mkdir()
        file = path / "HeroForm.reld"
    wrapped = rpg if kind == "rpg" else bytes
    written(file, wrapped(planned(1))).chmod(0o640)
    mode = file.stat().st_mode
    formations = Formations(path)
    formations.place(3, 1, -70000, 2)
    assert file.read_bytes() == wrapped(planned(1))
    formations.save()
    assert (file.read_bytes(), file.stat().st_mode) == (wrapped(planned(-70000)), mode)
    assert list(file.parent.iterdir()) == [file]


def test_a_lump_gives_the_high_word_of_its_length_first():
    game = b"A\0\x01\x00\x00\xe0" + bytes(122880)
    assert list(lumps.each(game)) == [(b"A", 6, len(game))]


def test_a_game_with_no_formations_gets_them(tmp_path):
    folder, game = tmp_path / "a.rpgdir", written(tmp_path / "a.rpg", lump(b"GEN", b"12"))
    folder.mkdir()
    for path in (folder, game):
        formations = Formations(path)
        formations.save()
        assert formations.numbers == [] and not list(folder.iterdir() if path == folder else [])
        formations.place(0, 2, 5, 6)
        formations.place(4, 0, 7, 8, stance=1)
        formations.remove(4)
        formations.save()
        assert (Formations(path).numbers, Formations(path).positions(0)[2]) == ([0], (5, 6))
    assert game.read_bytes().startswith(lump(b"GEN", b"12") + b"HEROFORM.RELD\0")


def test_among_repeats_the_edit_is_the_one_that_the_engine_uses(tmp_path):
    form = ("form", 0, ("slot", 0, ("stance", 0, ("x", 1), ("x", 2)), ("stance", b"0", ("y", 3))), ("slot", 0))
    formations = Formations(written(tmp_path / "a.reld", encoded(form, form, ("form", 0))))
    formations.place(0, 0, 50, 60)
    assert formations.positions(0)[0] == (50, 60)


def test_each_cut_of_a_file_is_refused_where_the_engine_would_discard_or_maim_it(tmp_path):
    for size in range(len(planned(1))):
        with pytest.raises(Damaged, match="reld is damaged"):
            Formations(written(tmp_path / "a.reld", planned(1)[:size]))
    heroes = [heroform.Hero()] * 4
    assert heroform.save(heroes, planned(1)[:40], 0) == heroform.save(heroes, None, 0)


@pytest.mark.parametrize(
    "name, data, why",
    [
        ("a.reld", planned(1) + b"more", "bytes after its name table"),
        ("a.reld", encoded(root=b"general_data"), "its root is 'general_data'"),
        ("a.rpg", rpg(planned(1))[:-1], "ends inside the lump 'LAST'"),
        ("a.rpg", rpg(planned(1)) + lump(b"heroform.reld", b""), "2 lumps named"),
        ("a.rpg", rpg(b""), "it is empty"),
        ("a.rpg", b"", "it is empty"),
        ("a.zip", b"PK\3\4", "no lump's name at byte 0"),
    ],
    ids=range(7),
)
def test_a_refusal_names_its_cause(name, data, why, tmp_path):
    with pytest.raises(ReloadError, match=why):
        Formations(written(tmp_path / name, data))


def test_a_wrong_path_or_edit_is_refused(tmp_path):
    for path, why in ((tmp_path / "none.rpg", "no such file"), (tmp_path, "no .rpgdir")):
        with pytest.raises(ReloadError, match=why):
            Formations(path)
    formations = Formations(written(tmp_path / "a.reld", planned(1)))
    for arguments in ((-1, 0, 0, 0), (0, 0, 2**31, 0), (0, 0, 0, 1.5), (0, "1", 0, 0)):
        with pytest.raises(ReloadError, match="must be an integer"):
            formations.place(*arguments)
    with pytest.raises(ReloadError, match="no formation 0"):
        formations.remove(0)
    assert formations.numbers == [3]


def test_a_file_that_changed_meanwhile_is_not_overwritten(tmp_path):
    formations = Formations(written(tmp_path / "a.reld", planned(1)))
    formations.place(0, 0, 0, 0)
    written(formations.path, planned(2))
    with pytest.raises(ReloadError, match="changed since"):
        formations.save()
    assert formations.path.read_bytes() == planned(2)
