# The samples of tests/test_linker.py: archives of objects, and programs linked from them. Flags are as in samples.mk.
OBJECTS = ../tests/samples/objects
OBJECT_UNITS = $(OBJECTS)/main.c $(OBJECTS)/a_unit_with_a_long_name.c
OBJECT_BUILDS = $(foreach machine,gba ps2 arm armeb aarch64,$(machine)-O2 $(machine)-O0)
OBJECT_ARCHIVES = $(OBJECT_BUILDS) $(foreach machine,gba ps2 arm armeb aarch64,$(machine)-changed)

OBJECT_CC-gba = $(GBA)
OBJECT_CC-ps2 = $(EE) -G8
OBJECT_CC-arm = arm-linux-gnueabi-gcc $(COMMON) -march=armv7-a+fp -mfloat-abi=softfp -mthumb -fPIC
OBJECT_CC-armeb = $(ARMEB) -fno-pie
OBJECT_CC-aarch64 = aarch64-linux-gnu-gcc $(COMMON) --param case-values-threshold=5 -fPIC
# The second build differs as much as it can: in its instruction set too, where there is a choice.
OBJECT_FLAGS-O0 = -O0
OBJECT_FLAGS-gba-O0 = -marm -g -fdebug-prefix-map=$(CURDIR)=.
OBJECT_FLAGS-arm-O0 = -marm
OBJECT_FLAGS-armeb-O2 = -mthumb
OBJECT_FLAGS-armeb-changed = -mthumb
OBJECT_FLAGS-changed = -DCHANGED
OBJECT_LINK-gba = -Wl,--discard-locals,-e,plain -T $(OBJECTS)/../gba.ld
OBJECT_LINK-ps2 = -Wl,-e,plain,-Ttext-segment=0x100000,-z,max-page-size=0x100
OBJECT_LINK-arm = -shared -Wl,-z,max-page-size=0x1000
OBJECT_LINK-armeb = -static -no-pie -Wl,-e,plain
OBJECT_LINK-aarch64 = $(OBJECT_LINK-arm)

object_machine = $(word 1,$(subst -, ,$*))
object_cc = $(OBJECT_CC-$(object_machine)) $(OBJECT_FLAGS-$(word 2,$(subst -, ,$*))) $(OBJECT_FLAGS-$*) \
    -fno-function-sections -fno-data-sections -fcommon -fno-asynchronous-unwind-tables -fno-unwind-tables

all: $(OBJECT_ARCHIVES:%=$(OBJECTS)/%.a) $(OBJECT_BUILDS:%=$(OBJECTS)/%.elf) $(OBJECTS)/classes.o

$(OBJECTS)/%.a: $(OBJECT_UNITS)
	rm -f $@
	mkdir -p $*
	for unit in $^; do $(object_cc) -c $$unit -o $*/$$(basename $$unit .c).o || exit; done
	ar rcSD $@ $(patsubst %.c,$*/%.o,$(^F))
	rm -r $*

$(OBJECTS)/%.elf: $(OBJECT_UNITS) $(OBJECTS)/outside.c
	$(object_cc) $(OBJECT_LINK-$(object_machine)) -o $@ $^

$(OBJECTS)/classes.o: $(OBJECTS)/classes.cpp
	arm-none-eabi-g++ -O2 -mcpu=arm7tdmi -mthumb -fno-exceptions -fno-ident -c -o $@ $<
