all: ohrrpgce/stand-in.so

# Routines stay whole and apart, and loops stay loops, so that each branch can go both ways.
ohrrpgce/stand-in.so: $(wildcard ohrrpgce/*.[ch])
	arm-linux-gnueabi-gcc $(COMMON) -O1 -fno-inline $(PLAIN_BRANCHES) -march=armv5te -marm -fPIC -shared \
	    -Wl,-z,max-page-size=0x1000,--section-start=.generator=0x19e370 -o $@ $(sort $(filter %.c,$^)) -lgcc
