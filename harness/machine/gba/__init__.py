"""The Game Boy Advance, on the shadow engine: an ARM7TDMI, its memory map, immediate DMA and most BIOS calls."""
