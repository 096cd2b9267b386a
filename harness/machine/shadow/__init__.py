"""The shadow engine: the original's code is translated, and Unicorn runs only the translation.

It suits a console whose CPU Unicorn lacks or gets wrong. The *guest* is that console, and the *host* is the CPU that
Unicorn emulates. The translation is called *shadow code*. A CPU joins the engine with a subclass of
`machine.ShadowMachine` and one of `translator.Translator`.
"""
