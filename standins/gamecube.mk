# The tests' samples for the GameCube. Debian has no GCC for PowerPC on every host, so they are built by Clang.
CUBE_SAMPLES = ../tests/samples
# Clang lacks GCC's `noipa`. A weak function is as closed to the optimiser.
CUBE_CC = clang --target=powerpc-none-eabi -mcpu=750 -std=c11 -Wall -Wextra -Werror -Wno-null-pointer-arithmetic -O2 \
          -ffreestanding -fno-ident -fno-strict-aliasing -fno-pic -fno-addrsig -fno-asynchronous-unwind-tables \
          -ffp-contract=off -Dnoipa=weak -Dnoclone=used
CUBE_DWARF = -gdwarf-4 -fdebug-prefix-map=$(CURDIR)=. -fdebug-prefix-map=../tests=tests
CUBE_LD = ld.lld -n -T $(CUBE_SAMPLES)/gamecube.ld

# Compiles each source among the prerequisites with the flags $(1), and links them with the entry $(2).
define cube_program
	mkdir -p $(@F).d
	for unit in $(filter %.c %.S,$^); do $(CUBE_CC) $(1) -c $$unit -o $(@F).d/$$(basename $$unit).o || exit; done
	$(CUBE_LD) -e $(2) -o $@ $(patsubst %,$(@F).d/%.o,$(notdir $(filter %.c %.S,$^)))
	rm -r $(@F).d
endef

CUBE_BUILDS = $(addprefix $(CUBE_SAMPLES)/,gamecube.elf gamecube-O0.elf callees-gamecube.elf callees-gamecube-wrong.elf \
    $(addsuffix -gamecube.elf,aggregates rare unseen drafts signatures) \
    $(addprefix objects/gamecube-,O0.a O2.a changed.a O0.elf O2.elf) \
    verdicts/gamecube-original.o verdicts/gamecube-rebuilt.o) ../tests/held_out/gamecube.elf

all: $(CUBE_BUILDS)
$(filter %.elf,$(CUBE_BUILDS)): $(CUBE_SAMPLES)/gamecube.ld
gamecube: $(CUBE_BUILDS)
	chmod -x $^
.PHONY: gamecube

$(addprefix $(CUBE_SAMPLES)/,gamecube.elf gamecube-O0.elf): $(CUBE_SAMPLES)/samples.c
	$(call cube_program,$(if $(findstring O0,$@),-O0),draw)

$(addprefix $(CUBE_SAMPLES)/callees-gamecube,.elf -wrong.elf): $(CUBE_SAMPLES)/callees.c
	$(call cube_program,$(if $(findstring wrong,$@),-DWRONG),enter)

$(CUBE_SAMPLES)/aggregates-gamecube.elf: $(CUBE_SAMPLES)/aggregates.c
	$(call cube_program,,memcpy)

$(CUBE_SAMPLES)/rare-gamecube.elf: $(CUBE_SAMPLES)/rare.c
	$(call cube_program,-Dstatic=,triple)

$(CUBE_SAMPLES)/unseen-gamecube.elf: $(CUBE_SAMPLES)/unseen.c
	$(call cube_program,,report)

$(CUBE_SAMPLES)/drafts-gamecube.elf: $(CUBE_SAMPLES)/drafts.c
	$(call cube_program,,twice)

$(CUBE_SAMPLES)/signatures-gamecube.elf: $(CUBE_SAMPLES)/signatures.c
	$(call cube_program,-Wno-unused-parameter $(CUBE_DWARF),user)

../tests/held_out/gamecube.elf: $(addprefix ../tests/held_out/,system.c battle.c field.c menus.c game.h)
	$(call cube_program,,Random)

CUBE_UNITS = $(addprefix $(CUBE_SAMPLES)/objects/,main.c a_unit_with_a_long_name.c)
cube_object_flags = -fcommon $(if $(findstring O0,$@),-O0) $(if $(findstring changed,$@),-DCHANGED)

$(addprefix $(CUBE_SAMPLES)/objects/gamecube-,O0.a O2.a changed.a): $(CUBE_UNITS)
	rm -f $@
	mkdir -p $(@F).d
	for unit in $^; do $(CUBE_CC) $(cube_object_flags) -c $$unit -o $(@F).d/$$(basename $$unit .c).o || exit; done
	ar rcSD $@ $(patsubst %.c,$(@F).d/%.o,$(^F))
	rm -r $(@F).d

$(addprefix $(CUBE_SAMPLES)/objects/gamecube-,O0.elf O2.elf): $(CUBE_UNITS) $(CUBE_SAMPLES)/objects/outside.c
	$(call cube_program,$(cube_object_flags),plain)

$(addprefix $(CUBE_SAMPLES)/verdicts/gamecube-,original.o rebuilt.o): $(CUBE_SAMPLES)/verdicts.c
	$(CUBE_CC) -Wno-uninitialized -Dstatic=extern -ffunction-sections -fdata-sections $(CUBE_DWARF) -DHARDWARE=0xCC000000 \
	    $(if $(findstring rebuilt,$@),-DREBUILT -O1) -c -o $@ $<
