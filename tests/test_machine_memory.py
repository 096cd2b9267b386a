"""What a machine takes from the process that runs it, and that it gives all of that back."""

import subprocess
import sys

import pytest

from harness.machine import engine, mappings
from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.platforms.registry import platform
from harness.support.junk import ZEROS

from .machines import BX_LR, EE_CODE, GBA_CODE, JR_RA, ee, words
from .support import ROOT

ADD_ONE_AND_RETURN = {
    "gba": (GBA_CODE, words(0xE2800001), words(BX_LR)),
    "ps2": (EE_CODE, words(ee("addiu", 2, 2, immediate=1)), words(JR_RA, 0)),
    "arm": (0x10000, words(0xE2800001), words(BX_LR)),
    "aarch64": (0x10000, words(0x91000400), words(0xD65F03C0)),
}
LIMITED = """
import resource
from tests.test_machine_memory import used_machine
used_machine({name!r}).close()
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + ({room} << 20), resource.RLIM_INFINITY))
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")


def used_machine(name):
    address, add, back = ADD_ONE_AND_RETURN[name]
    chosen = platform(name)
    machine = create_machine(chosen, Setup([(address, add + back)], chosen.convention, chosen.stack))
    machine.hook(address, lambda: machine.hooks_met < 0)  # It refers to its machine, as real hooks do.
    machine.begin(ZEROS)
    machine.call(address)
    assert machine.get(chosen.convention.results[0]) == 1
    return machine


def with_room_for(mebibytes, name, script):
    source = LIMITED.format(name=name, room=mebibytes) + script
    done = subprocess.run([sys.executable, "-c", source], cwd=ROOT, capture_output=True, text=True, timeout=100)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("name", ADD_ONE_AND_RETURN)
def test_a_closed_machine_raises_an_exception_where_it_might_crash(name):
    machine = used_machine(name)
    call = machine.caller(ADD_ONE_AND_RETURN[name][0], [])
    view = machine.memory.window(machine.platform.arena)
    machine.close()
    machine.close()
    with pytest.raises((AssertionError, AttributeError)):
        call()
    with pytest.raises(ValueError):
        machine.memory.read(machine.platform.arena.start, 4)
    assert len(view.tobytes()) == len(machine.platform.arena)


def test_what_machines_have_mapped_does_not_pile_up():
    used_machine("arm").close()
    before = mappings.mapped_bytes()
    for _ in range(12):
        used_machine("arm")  # These are not even closed.
    assert mappings.mapped_bytes() - before < 1 << 30


@on_linux
@pytest.mark.parametrize("name", ["ps2", "aarch64"])
def test_machines_one_after_another_fit_in_the_room_for_one(name):
    assert with_room_for(700, name, f"for _ in range(20): used_machine({name!r}).close()") == (0, "", "")


@on_linux
@pytest.mark.parametrize("room", [8, 100])
def test_lack_of_room_is_a_memory_error_and_not_the_end_of_the_process(room):
    script = "held = []\ntry:\n    while True: held.append(used_machine('gba'))\nexcept MemoryError: print('refused')"
    assert with_room_for(room, "gba", script) == (0, "refused\n", "")


@pytest.mark.parametrize("name", ADD_ONE_AND_RETURN)
def test_code_runs_on_when_unicorns_buffer_has_filled(name, monkeypatch):
    monkeypatch.setattr(engine, "CODE_BUFFER_SIZE", 1 << 20)
    address, add, back = ADD_ONE_AND_RETURN[name]
    chosen = platform(name)
    # A store compiles to far more host code than an addition does.
    store = {"ps2": words(ee("sw", 29, 2)), "aarch64": words(0xB90003E0)}.get(name, words(0xE58D0000))
    code = (add + 3 * store) * 2000 + back
    machine = create_machine(chosen, Setup([(address, code)], chosen.convention, chosen.stack))
    for _ in range(2):
        machine.begin(ZEROS)
        machine.call(address)
        assert (machine.get(chosen.convention.results[0]), machine.spent) == (2000, 8001)
    machine.close()
