"""The public names of `harness`."""

from .declare.calls import Calls
from .declare.case import Case, case
from .declare.exemptions import Constant, Distinct, Exemption, Ignore, Library, Unreached
from .declare.game import Address, Game
from .declare.params import data, inout, out, ref, text, text_at, unused
from .declare.routine import Frames, Routine
from .header.header import Header
from .hooks import Allocator, Call, Free, InlinedRng, Rng, drawn, followed, skipped
from .image.cartridge import Cartridge
from .image.disc_game import Disc, Overlay
from .image.executable import Executable
from .image.gamecube import GameCubeDisc
from .image.states import State
from .platforms.convention import AAPCS, AAPCS64, AGBCC, METROWERKS, Convention
from .platforms.gamecube import EABI, EABI_GCC
from .platforms.mapped import Mapped
from .platforms.mips_convention import O32, O32_SOFT
from .platforms.x86 import CDECL, FASTCALL, REGPARM, STDCALL, SYSTEM_V, THISCALL
from .sides.observation import Event
from .world.arrays import array, chars, flags, up_to
from .world.extended import f80
from .world.fields import at, given
from .world.gte import Gte
from .world.kept import kept
from .world.packed import packed
from .world.pick import Pick
from .world.pointers import Foreign, address_of, ptr
from .world.ranges import NOISE, ZERO, chance, floats, ints, lists, maybe, one_of, same_as, set_bits
from .world.scalars import bits, ee32, f32, f64, f64_high_first, s8, s16, s32, s64, u8, u16, u32, u64
from .world.structs import Struct
from .world.world import World

__all__ = [
    "AAPCS",
    "AAPCS64",
    "AGBCC",
    "CDECL",
    "EABI",
    "EABI_GCC",
    "FASTCALL",
    "METROWERKS",
    "NOISE",
    "O32",
    "O32_SOFT",
    "REGPARM",
    "STDCALL",
    "SYSTEM_V",
    "THISCALL",
    "ZERO",
    "Address",
    "Allocator",
    "Call",
    "Calls",
    "Cartridge",
    "Case",
    "Constant",
    "Convention",
    "Disc",
    "Distinct",
    "Event",
    "Executable",
    "Exemption",
    "Foreign",
    "Frames",
    "Free",
    "Game",
    "GameCubeDisc",
    "Gte",
    "Header",
    "Ignore",
    "InlinedRng",
    "Library",
    "Mapped",
    "Overlay",
    "Pick",
    "Rng",
    "Routine",
    "State",
    "Struct",
    "Unreached",
    "World",
    "address_of",
    "array",
    "at",
    "bits",
    "case",
    "chance",
    "chars",
    "data",
    "drawn",
    "ee32",
    "f32",
    "f64",
    "f64_high_first",
    "f80",
    "flags",
    "floats",
    "followed",
    "given",
    "inout",
    "ints",
    "kept",
    "lists",
    "maybe",
    "one_of",
    "out",
    "packed",
    "ptr",
    "ref",
    "s8",
    "s16",
    "s32",
    "s64",
    "same_as",
    "set_bits",
    "skipped",
    "text",
    "text_at",
    "u8",
    "u16",
    "u32",
    "u64",
    "unused",
    "up_to",
]
