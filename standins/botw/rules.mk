all: botw/stand-in.nso

# Routines stay whole and apart, and a switch is a table, so that each branch can go both ways.
botw/stand-in.nso: $(wildcard botw/*.[chS]) botw/link.ld botw/pack.py
	aarch64-linux-gnu-gcc $(COMMON) -O1 -fno-inline $(PLAIN_BRANCHES) -ffp-contract=off -mbranch-protection=none \
	    -fno-asynchronous-unwind-tables -fno-unwind-tables --param case-values-threshold=5 -fPIC -shared \
	    -Wl,-Bsymbolic,--hash-style=sysv,-z,max-page-size=0x1000 -T botw/link.ld -o $@.elf $(sort $(filter %.c %.S,$^))
	$(VENV_PYTHON) botw/pack.py $@.elf $@
	rm $@.elf
