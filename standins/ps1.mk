# The tests' samples for the PS1. The sources and the variants are those that the other files here build.
PS1_SAMPLES = ../tests/samples
PS1_CC = mipsel-linux-gnu-gcc $(COMMON) -march=r3000 -mabi=32 -mfp32 -msoft-float -mno-abicalls -fno-pic -no-pie -G0 \
    -fno-math-errno -mno-check-zero-division -static -Wl,-n
PS1_LINK = $(PS1_CC) -T $(PS1_SAMPLES)/ps1.ld
PS1_FLOATS = $(PS1_SAMPLES)/ps1/soft_floats.c
PS1_DEBUG = -g -gno-record-gcc-switches -fdebug-prefix-map=$(CURDIR)=.
ps1_variant = $(if $(findstring -O0,$@),-O0)

PS1_PLAIN = $(addprefix $(PS1_SAMPLES)/,ps1.elf ps1-O0.elf)
PS1_CALLEES = $(addprefix $(PS1_SAMPLES)/callees-,ps1.elf ps1-wrong.elf)
PS1_CONSOLE = $(addprefix $(PS1_SAMPLES)/ps1/,console.elf console-changed.elf)
PS1_OTHERS = $(foreach sample,aggregates rare unseen drafts signatures,$(PS1_SAMPLES)/$(sample)-ps1.elf)
PS1_VERDICTS = $(addprefix $(PS1_SAMPLES)/verdicts/ps1-,original.o rebuilt.o)
PS1_OBJECTS = $(addprefix $(PS1_SAMPLES)/objects/ps1-,O2.a O0.a changed.a O2.elf O0.elf)

all: $(PS1_PLAIN) $(PS1_CALLEES) $(PS1_CONSOLE) $(PS1_OTHERS) $(PS1_VERDICTS) $(PS1_OBJECTS) ../tests/held_out/ps1.elf

$(PS1_PLAIN): $(PS1_SAMPLES)/samples.c
	$(PS1_LINK) $(ps1_variant) -Wl,-e,draw -o $@ $<

$(PS1_CALLEES): $(PS1_SAMPLES)/callees.c
	$(PS1_LINK) $(if $(findstring wrong,$@),-DWRONG) -Wl,-e,enter -o $@ $<

$(PS1_CONSOLE): $(PS1_SAMPLES)/ps1/console.c
	$(PS1_LINK) $(if $(findstring changed,$@),-DCHANGED -O1) -Wl,-e,project -o $@ $<

PS1-aggregates = -Wl,-e,memcpy
PS1-rare = -mcheck-zero-division -Wl,-e,triple $(PS1_FLOATS)
PS1-unseen = -Wl,-e,report
PS1-drafts = -Wl,-e,twice $(PS1_FLOATS)
PS1-signatures = -Wno-unused-parameter $(PS1_DEBUG) -Wl,-e,user

$(PS1_OTHERS): $(PS1_SAMPLES)/%-ps1.elf: $(PS1_SAMPLES)/%.c $(PS1_FLOATS)
	$(PS1_LINK) -o $@ $< $(PS1-$*)

$(PS1_VERDICTS): $(PS1_SAMPLES)/verdicts.c
	$(PS1_CC) -DHARDWARE=0x1F801000 $(VERDICT_FLAGS) -c -o $@ $<

OBJECT_CC-ps1 = $(PS1_CC) -G8
OBJECT_LINK-ps1 = -Wl,-e,plain,-Ttext-segment=0x80010000,-z,max-page-size=0x100

../tests/held_out/ps1.elf: $(addprefix ../tests/held_out/,system.c battle.c field.c menus.c game.h) $(PS1_FLOATS)
	$(PS1_LINK) -Wl,-S,-e,Random -o $@ $(filter %.c,$^)
