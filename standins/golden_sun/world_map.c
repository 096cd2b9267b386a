/* The stand-in's world map screen. */
#include "game.h"

typedef struct {
    u32 next;
    u8 y;
    u8 : 2, blend_mode : 2, : 4;
    u16 x : 9, matrix : 5, : 2;
    u16 tile : 10, : 6;
} Entry;

typedef struct {
    int slot, x, y, name;
} Marker;

extern struct {
    u16 tile_cache;
    s32 cursor_x, cursor_y;
    s16 unused_c[3], shown;
    s32 unused_14, speed;
    void *window;
    Entry entries[67];
} gScreen;
extern struct {
    u16 count;
    u32 records[32][3];
} gQueue;
extern const struct {
    s32 word, name;
} gPlaces[];
extern u16 gTileCache[][2];
extern u32 gFrame;
extern volatile u16 gInterruptsOn;
extern const u8 gBlends[32];
extern const u16 gAngles[16];

void add_sprite(Entry *entry, int depth), polar(int length, int angle, s32 *vector), clear_window(void *window);
void measure(int text, s32 *width, s32 *height), draw_text(int text, void *window, int x, int y);
int area_name(int name, int form);

ROUTINE void project(Marker *marker, const Actor *actor) {
    marker->x = ((s32)((u32)actor->x - 0x10000000) >> 16) * 240 / 4096;
    marker->y = (actor->z >> 16) * 160 / 4096;
}

ROUTINE s32 clamp(s32 value, s32 low, s32 high) { return value < low ? low : value > high ? high : value; }

ROUTINE void move_cursor(Marker *cursor) {
    if (!Flag_Test(284) && gKeys & 0x300) {
        project(cursor, gWork->actors[gGame.leader]);
        return;
    }
    int angle = gAngles[gKeys >> 4 & 15];
    if (angle == 0xFFFF) {
        gScreen.speed = 0x10000;
    } else {
        s32 vector[3] = {gScreen.cursor_x, 0, gScreen.cursor_y};
        polar(gScreen.speed, angle, vector);
        gScreen.cursor_x = clamp(vector[0], 16 << 16, 239 << 16);
        gScreen.cursor_y = clamp(vector[2], 0, 141 << 16);
        if (gScreen.speed < 0x60000)
            gScreen.speed += 0x2000;
    }
    cursor->x = gScreen.cursor_x >> 16;
    cursor->y = gScreen.cursor_y >> 16;
}

ROUTINE void fill(Entry *entry, int x, int y, int blend_mode, int tile) {
    entry->x = x;
    entry->y = y;
    entry->blend_mode = blend_mode;
    entry->tile = (gTileCache[gScreen.tile_cache][1] >> 5) + tile;
}

ROUTINE void label(const Marker *nearest) {
    gScreen.shown = nearest->slot;
    clear_window(gScreen.window);
    if (nearest->slot < 0)
        return;
    s32 text = nearest->slot ? area_name(nearest->name, 1) + 0x99B : 0x984, width, height;
    s32 x = nearest->x - 1, y = nearest->y - 11;
    measure(text, &width, &height);
    if (x + width > 240) {
        x = 232 - width;
        y -= 9;
    }
    draw_text(text, gScreen.window, x, y < 0 ? 0 : y);
}

ROUTINE void enqueue(u32 value, u32 address) {
    u16 were_on = gInterruptsOn;
    gInterruptsOn = 0;
    if (gQueue.count < 32) {
        u32 *record = gQueue.records[gQueue.count++];
        record[0] = value;
        record[1] = address;
        record[2] = 0x20000;
    }
    gInterruptsOn = were_on;
}

ROUTINE int lit(void) { return !(gFrame & 8); }

ROUTINE void WorldMap_DrawMarkers(void) {
    Marker cursor, here, nearest;
    Entry *entry = gScreen.entries;
    int best = 100, row = 0;
    nearest.slot = -1;
    move_cursor(&cursor);
    for (int slot = gGame.leader; slot < 66; slot = slot < 11 ? 11 : slot + 1) {
        s32 word = 0, name = 0;
        if (slot) {
            word = gPlaces[row].word;
            name = gPlaces[row++].name;
            if (word == -1)
                break;
            if (word == 0)
                continue;
        } else if (Flag_Test(284)) {
            continue;
        }
        if (!Flag_Test(word) || !gWork->actors[slot])
            continue;
        project(&here, gWork->actors[slot]);
        fill(entry, here.x - 1, here.y - 1, slot != 0, word >> 16);
        u32 across = here.x - cursor.x, down = here.y - cursor.y;
        s32 distance = across * across + down * down;
        if (distance < best) {
            best = distance;
            nearest = (Marker){slot, here.x, here.y, name};
        }
        if (slot || lit())
            add_sprite(entry++, here.y);
    }
    if (nearest.slot >= 0 && lit()) {
        fill(entry, nearest.x - 2, nearest.y - 2, 0, 3);
        add_sprite(entry, nearest.y);
    }
    entry = &gScreen.entries[66];
    entry->x = cursor.x - 17;
    entry->y = cursor.y + 1;
    entry->matrix = 0;
    add_sprite(entry, 246);
    if (nearest.slot != gScreen.shown)
        label(&nearest);
    u32 blend = gBlends[gFrame >> 1 & 31];
    enqueue(0x3F00, 0x04000050);
    enqueue((16 - blend) << 8 | blend, 0x04000052);
}
