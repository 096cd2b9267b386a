"""What the cases leave unchecked, in the release and in the stand-in.

That is branches which no world can reach, callees which the port replaces, and data which the engine never changes.
"""

from harness import Constant, Library, Unreached

from .game import BASE

Exemptions = list[Constant | Library | Unreached]

# A short name for each routine that has an exempt branch, with its symbol and the hash of its code.
_ROUTINES = {
    "load": ("LOAD_HERO_FORMATION", "15b5120eba81"),
    "save": ("SAVE_HERO_FORMATION", "fbca03dd0f6a"),
    "last id": ("LAST_HERO_FORMATION_ID", "0594ab9377fc"),
    "write form": ("WRITE_HERO_FORMATION", "e145ece7f919"),
    "load document": ("_ZN6RELOAD12LOADDOCUMENTER8FBSTRINGNS_11LOADOPTIONSE", "501195017054"),
    "load table": ("_ZN6RELOAD15LOADSTRINGTABLEEP8_IO_FILEPNS_3DOCE", "1e78323cac64"),
    "load node": ("_ZN6RELOAD8LOADNODEEP8_IO_FILEPNS_3DOCEi", "54a677b7c9a9"),
    "load children": ("_ZN6RELOAD8LOADNODEEPNS_4NODEEi", "95413a1bce98"),
    "write document": ("_ZN6RELOAD12SERIALIZEBINER8FBSTRINGPNS_3DOCE", "d07538beaf82"),
    "write node": ("_ZN6RELOAD12SERIALIZEBINEPNS_4NODEEP12BUFFEREDFILEPNS_3DOCE", "25646236cec2"),
    "write vli": ("_ZN6RELOAD8WRITEVLIEP12BUFFEREDFILEx", "f096a0d54f3e"),
    "integer": ("_ZN6RELOAD10GETINTEGEREPNS_4NODEE", "86861896a860"),
    "child": ("_ZN6RELOAD14GETCHILDBYNAMEEPNS_4NODEEPc", "47644bb0af4b"),
    "index names": ("_ZN6RELOAD19BUILDNAMEINDEXTABLEEPNS_3DOCERANS_10RBNODENAMEEiiii", "2500ef8465d0"),
    "string to integer": ("fb_VALINT", "f8980318195e"),
    "text to integer": ("fb_hStr2Int", "a8bd0e55b87b"),
    "digits to integer": ("fb_hStrRadix2Int", "bc78bc6b4691"),
    "randomize": ("fb_Randomize", "804cd2d1bc39"),
    "twister": ("twister", "47598e22d575"),
    "stand-in's node": ("read_node", "28ba21d577a9"),
    "stand-in's document": ("load_document", "83aad5194a42"),
}


def _never(why: str, routine: str, *, taken: tuple[int, ...] = (), not_taken: tuple[int, ...] = ()) -> list[Unreached]:
    """Exempt the branches at these offsets of a routine, which never go that way."""
    name, code = _ROUTINES[routine]
    ways = [(offset, "taken") for offset in taken] + [(offset, "not taken") for offset in not_taken]
    return [Unreached(f"{name}+{offset:#x}", way, code, why) for offset, way in ways]


def _libraries(why: str, names: str) -> list[Library]:
    return [Library(name, why) for name in names.split()]


_ARITHMETIC = _libraries(
    "the compiler's software floats and division",
    """__adddf3 __aeabi_dadd __muldf3 __divdf3 __floatsidf __floatunsidf __aeabi_i2d __aeabi_ui2d __fixunsdfsi
    __aeabi_d2uiz __eqdf2 __eqsf2 __aeabi_cdcmple __aeabi_dcmpeq __aeabi_dcmpge __aeabi_cfcmple __aeabi_fcmpeq
    __udivsi3 __aeabi_uidivmod""",
)
_RUNTIME = _libraries(
    "FreeBASIC's strings, arrays and allocation, for which the port has Python's",
    """fb_ArrayUBound fb_StrAssignEx fb_StrCompare fb_StrConcat fb_StrDelete fb_StrLen fb_IntToStr
    fb_UIntToStr fb_LongintToStr fb_StrAllocTempDescZ fb_StrAllocTempDescZEx fb_hStrAllocTmpDesc fb_hStrDelTempDesc
    fb_hStrAlloc fb_hStrRealloc fb_hStrAllocTemp_NoLock fb_hStrDelTemp_NoLock fb_hStrCopy fb_hStrSkipChar
    fb_hListAllocElem fb_hListDynElemRemove _Znwj _ZdlPv""",
)
_CONTAINERS = _libraries(
    "it makes, links or frees nodes or entries of the name table, for which the port has lists",
    """_ZN6RELOAD14CREATEDOCUMENTEv _ZN6RELOAD12FREEDOCUMENTEPNS_3DOCE _ZN6RELOAD10CREATENODEEPNS_3DOCER8FBSTRING
    _ZN6RELOAD8FREENODEEPNS_4NODEEi _ZN6RELOAD12FREECHILDRENEPNS_4NODEE _ZN6RELOAD8ADDCHILDEPNS_4NODEES1_
    _ZN6RELOAD12REMOVEPARENTEPNS_4NODEE _ZN6RELOAD17VERIFYNODELINEAGEEPNS_4NODEES1_
    _ZN6RELOAD11SETROOTNODEEPNS_3DOCEPNS_4NODEE _ZN6RELOAD22REMOVEPROVISIONALNODESEPNS_4NODEE
    _ZN6RELOAD10SETCONTENTEPNS_4NODEE _ZN6RELOAD10SETCONTENTEPNS_4NODEEx
    _ZN6RELOAD15APPENDCHILDNODEEPNS_4NODEER8FBSTRING _ZN6RELOAD15APPENDCHILDNODEEPNS_4NODEER8FBSTRINGx
    _ZN6RELOAD12SETCHILDNODEEPNS_4NODEER8FBSTRINGx _ZN6RELOAD16DESTROYHASHTABLEEPNS_10RELOADHASHE
    _ZN6RELOAD8FINDITEMEPNS_10RELOADHASHEPci _ZN6RELOAD17FINDSTRINGINTABLEER8FBSTRINGPNS_3DOCE
    _ZN6RELOAD16ADDSTRINGTOTABLEER8FBSTRINGPNS_3DOCE""",
)

_NAME_LISTS = [
    Constant(range(BASE + 0x1966AC, BASE + 0x1966E8), "each routine's list of node names, which its source fixes"),
    Constant(range(BASE + 0x196460, BASE + 0x1964C0), "FreeBASIC's descriptors of those lists"),
]

_NO_NULL = "no caller passes a null node or document"
_CLOCK = "it logs slow work, and the clock stands still"
_ROOTED = "a document that loads has a root"
_INDEXED = "every node's name is within the index, which was built from the whole table"
_FIRST_VISIT = "the load is lazy, and each node is visited once"
_FOUR_TYPES = "a node in memory has one of four types"
_FOUND = "ISFILE has just found the file"
_LAZY, _EAGER = "the load is always lazy", "the load is always eager"
_ONE_NAME = "the names are indexed once, and only `form` is asked for"

_READING: Exemptions = [
    *_ARITHMETIC,
    *_RUNTIME,
    *_CONTAINERS,
    *_NAME_LISTS,
    *_never(_CLOCK, "load document", taken=(0x3E0,)),
    *_never("a new document's table has one entry", "load table", taken=(0x28,), not_taken=(0x2C,)),
    *_never("no world has a negative count of names", "load table", taken=(0x7C,)),
    *_never("its third argument is 0 in every caller", "load node", taken=(0x1F0,)),
    *_never(_NO_NULL, "integer", taken=(0xC,)),
    *_never(_FOUR_TYPES, "integer", not_taken=(0x30,)),
    *_never(_NO_NULL, "child", taken=(0x10,)),
    *_never("no other part of the engine has indexed the document", "index names", taken=(0xBC,)),
    *_never("its list of names is never empty", "index names", taken=(0xD8,)),
    *_never("a node's string is allocated even when it is empty", "string to integer", taken=(0x6, 0xC)),
    *_never("its table has a base for every letter", "text to integer", taken=(0x3A,)),
    *_never("the base is 2, 8 or 16", "digits to integer", taken=(0x10,)),
]
_LAZILY: Exemptions = [
    *_READING,
    *_never(_FOUND, "load document", taken=(0x30,)),
    *_never(_LAZY, "load document", taken=(0x35C, 0x3B0), not_taken=(0x348, 0x354, 0x358)),
    *_never(_LAZY, "load node", not_taken=(0x1FC,)),
    *_never(_NO_NULL, "load children", taken=(0x14, 0x18)),
    *_never("its callers have checked that the children are unread", "load children", taken=(0x24,), not_taken=(0x28,)),
    *_never(_LAZY, "stand-in's node", taken=(0xA0,)),
    *_never(_FOUND, "stand-in's document", taken=(0x1C, 0x20)),
]
_INDEXED_ONCE = _never(_ONE_NAME, "index names", taken=(0x2C, 0xAC, 0x158))

LOAD: Exemptions = [
    *_LAZILY,
    *_never(_ROOTED, "load", taken=(0xD0,)),
    *_never(_FIRST_VISIT, "load", not_taken=(0x108, 0x1A4, 0x238)),
    *_never(_INDEXED, "load", taken=(0x150, 0x1E0, 0x278)),
]
LAST_ID: Exemptions = [
    *_LAZILY,
    *_INDEXED_ONCE,
    *_never(_ROOTED, "last id", taken=(0xC4,)),
    *_never(_FIRST_VISIT, "last id", not_taken=(0xFC,)),
    *_never(_INDEXED, "last id", not_taken=(0x168,)),
]
SAVE: Exemptions = [
    *_READING,
    *_INDEXED_ONCE,
    *_never(_EAGER, "load document", taken=(0x348, 0x354, 0x358), not_taken=(0x35C, 0x3B0)),
    *_never(_EAGER, "load node", taken=(0x1FC,)),
    *_never(_EAGER, "save", taken=(0xE8,)),
    *_never(_EAGER, "child", taken=(0x1C,)),
    *_never(_EAGER, "write node", taken=(0x2C,)),
    *_never(_EAGER, "write document", not_taken=(0x214,)),
    *_never(_EAGER, "stand-in's node", not_taken=(0xA0,)),
    *_never(_INDEXED, "save", not_taken=(0x148,)),
    *_never("a new root is never null", "save", taken=(0x2B8,)),
    *_never("the high word of a count up to 4 is 0", "write form", not_taken=(0x16C,)),
    *_never("a new stance has neither x nor y, nor ten children", "child", taken=(0x4C,), not_taken=(0x2C,)),
    *_never(_NO_NULL, "write node", taken=(0x18,)),
    *_never("no node has a negative name index", "write node", taken=(0x7C, 0x80)),
    *_never(_FOUR_TYPES, "write node", not_taken=(0xB4,)),
    *_never(_NO_NULL, "write document", taken=(0x20,)),
    *_never("the world's files can always be written and renamed", "write document", taken=(0xF4, 0x29C)),
    *_never("the table has `form` at least", "write document", taken=(0x1B4,)),
    *_never(_CLOCK, "write document", taken=(0x2D4,)),
    *_never("no length or count reaches 8,192: write_vli has those", "write vli", taken=(0x4C, 0x5C)),
]

SEED: Exemptions = [
    *_ARITHMETIC,
    *_never(
        "the port has the twister alone, of four generators", "randomize", taken=(0x48, 0x4C), not_taken=(0x8, 0x50)
    ),
    *_never("a seed of -1 means the clock, and the port takes a seed", "randomize", not_taken=(0x32,)),
]
DRAW: Exemptions = [
    *_ARITHMETIC,
    *_never("RANDO always asks for a new number", "twister", not_taken=(0xA,)),
    *_never("the generator has been seeded", "twister", not_taken=(0x26,)),
]
