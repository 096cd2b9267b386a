# The tests' samples for the N64. Each has the name that it has for the other machines.
N64 = mips-linux-gnu-gcc $(COMMON) -march=vr4300 -mabi=32 -mfp32 -mno-abicalls -fno-pic -no-pie -G0 -fno-math-errno \
      -mno-check-zero-division -ffp-contract=off -fno-asynchronous-unwind-tables -static -Wl,-n
N64_SAMPLES = ../tests/samples
N64_LINKED = $(N64) -T $(N64_SAMPLES)/n64.ld
N64_DEBUG = -g -gno-record-gcc-switches -fdebug-prefix-map=$(CURDIR)=. -fdebug-prefix-map=../tests=tests

N64-n64 = $(N64_SAMPLES)/samples.c
N64-n64-O0 = $(N64-n64) -O0
N64-aggregates-n64 = $(N64_SAMPLES)/aggregates.c -Wl,-e,memcpy
N64-callees-n64 = $(N64_SAMPLES)/callees.c -Wl,-e,enter
N64-callees-n64-wrong = $(N64-callees-n64) -DWRONG
N64-drafts-n64 = $(N64_SAMPLES)/drafts.c -Wl,-e,twice
N64-rare-n64 = $(N64_SAMPLES)/rare.c -mcheck-zero-division -Wl,-e,triple
N64-signatures-n64 = $(N64_SAMPLES)/signatures.c -Wno-unused-parameter $(N64_DEBUG) -Wl,-e,user
N64-unseen-n64 = $(N64_SAMPLES)/unseen.c -Wl,-e,report
N64_BUILDS = $(addprefix $(N64_SAMPLES)/,$(addsuffix .elf,n64 n64-O0 aggregates-n64 callees-n64 callees-n64-wrong \
    drafts-n64 rare-n64 signatures-n64 unseen-n64))
N64_VERDICTS = $(addprefix $(N64_SAMPLES)/verdicts/n64-,original.o rebuilt.o)

# The rules for these are in objects.mk.
OBJECT_CC-n64 = $(N64) -G8
OBJECT_LINK-n64 = -Wl,-e,plain,-Ttext-segment=0x80001000,-z,max-page-size=0x100
OBJECT_FLAGS-n64-pic = -mabicalls -fPIC -G0
N64_OBJECTS = $(addprefix $(N64_SAMPLES)/objects/n64-,O2.a O0.a changed.a pic.a O2.elf O0.elf pic.elf)

N64_ALL = $(N64_BUILDS) $(N64_VERDICTS) $(N64_OBJECTS) ../tests/held_out/n64.elf
all: $(N64_ALL)

.SECONDEXPANSION:
$(N64_BUILDS): $(N64_SAMPLES)/%.elf: $$(firstword $$(N64-$$*)) $(N64_SAMPLES)/n64.ld
	$(N64_LINKED) $(N64-$*) -o $@

$(N64_VERDICTS): $(N64_SAMPLES)/verdicts.c
	$(N64) -DHARDWARE=0xA4400000 $(VERDICT_FLAGS) -c -o $@ $<

../tests/held_out/n64.elf: $(addprefix ../tests/held_out/,system.c battle.c field.c menus.c game.h console.ld)
	$(N64) -T $(filter %.ld,$^) -Wl,-Ttext=0x80001000,-Tbss=0x80200000,-S,-e,Random -o $@ $(filter %.c,$^)
