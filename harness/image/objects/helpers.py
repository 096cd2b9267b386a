"""What a symbol's name tells: that a compiler calls the function by itself, or has made the name up."""

from __future__ import annotations

import re

_MODE = "(qi|hi|si|di|ti|sf|df|tf)"
_HELPER = re.compile(
    "|".join(
        (
            r"_{0,2}(mem(cpy|move|set|cmp|clr)|bzero|bcopy)",
            r"__aeabi_(?!atexit|unwind|errno|assert|std|localeconv|read_tp|[il]div0)\w+",
            rf"__(u?(div|mod|divmod|cmp|mul)|add|sub|neg|abs|ash[lr]|lshr|eq|ne|[lg][te]|unord|powi){_MODE}[234]",
            rf"__(clz|ctz|ffs|clrsb|popcount|parity|bswap){_MODE}2|__(add|sub|mul|neg|abs)v{_MODE}[23]",
            rf"__(extend|trunc|fix(uns)?|float(un|uns)?){_MODE}{_MODE}2?|__(mul|div)[sd]c3",
            r"__gnu_(thumb1_case_\w+|u?ldivmod_helper)|_(interwork_(\w+_)?)?call_via_\w+|__u?divmoddi4",
            r"__aarch64_(cas|swp|ld(add|clr|eor|set))\d+_\w+",
            # GCC's floats in C, as on the GBA and the PS2.
            r"dp(add|sub|mul|div|cmp)|fp(add|sub|mul|div|cmp)|(dp|fp|li|si)to(dp|fp|li|si|ul|ui)",
            r"__(un)?pack_[df]|__make_[df]p|__fpcmp_parts_[df]|_fp(add|mul|div)_parts|__negdi2",
            # Metrowerks.
            r"_{1,2}(save|rest|restore)_?[gf]pr(_\w+)?|__(div|mod)2[iu]|__sh[lr]2[iu]|__cvt_\w+|__ptmf_\w+",
            r"_[su]32_div_f|_u?ll_(u?div|mod|mul|shl|u?shr|[su]to_[df])|_[df](add|r?sub|mul|div|fix|fixu|flt|fltu)",
            r"_[df](eq|neq|ls|leq|gr|geq)|_d2f|_f2d|_dpf(eq|ne|lt|le|gt|ge)",
            # MSVC, and GCC on x86.
            r"_ftol2?(_sse)?|_CI\w+|_au?ll(mul|div|rem|dvrm|sh[lr])|_{1,2}chkstk(_ms)?|_alloca_probe(_\d+)?|_chkesp",
            r"_S?EH_(prolog|epilog)\w*|_RTC_Check\w+|__security_check_cookie|__x86\.get_pc_thunk\.\w+",
            # IDO.
            r"__u?ll_(div|rem|mod|mul|[lr]shift|divremi|to_[df])|__[df]_to_u?ll",
        )
    )
)
_CLONE = re.compile(r".+\.(part|isra|constprop|cold|localalias)(\.\d+)?")
_NUMBERED = re.compile(r"(.+?)[.$]\d+")
_BRANCH_LABEL = re.compile(r"(_|\.?L|loc_|LAB_)[0-9A-Fa-f]{7,8}|\.L\w+")
_VENEER = re.compile(r"__.+_(from_thumb|from_arm|veneer|change_to_arm)")


def is_helper(symbol: str) -> bool:
    """Whether a compiler may call this function where the source calls nothing, as for a division or a copy."""
    return _HELPER.fullmatch(symbol) is not None


def is_clone(symbol: str) -> bool:
    """Whether GCC has split this off another function. Two builds may give one such name to quite different code."""
    return _CLONE.fullmatch(symbol) is not None


def is_veneer(symbol: str) -> bool:
    """Whether GNU ld has made this, to reach a function that is far away or in another instruction set."""
    return _VENEER.fullmatch(symbol) is not None


def is_branch_label(symbol: str) -> bool:
    """Whether a disassembler has given this name to a place inside a function."""
    return _BRANCH_LABEL.fullmatch(symbol) is not None


def without_number(symbol: str) -> str:
    """Return the source's name for a function's static variable, which compilers call `count.12` or `count$12`."""
    numbered = _NUMBERED.fullmatch(symbol)
    return numbered[1] if numbered else symbol
