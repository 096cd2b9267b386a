/* Shops, the bag, clocks, scores and save files. */
#include "game.h"

s32 ShopPrice(s32 price, s32 count, s32 charm) {
    s32 total = price * count;
    if (count >= 10)
        total -= total / 20;
    total = total * (200 - charm) / 200;
    if (total >= 1000)
        total = (total + 5) / 10 * 10;
    if (total > 999999)
        total = 999999;
    return total < 1 ? 1 : total;
}

Slot gBag[6];

/* Returns how many did not fit. Items from 48 up are key items, which do not stack. */
s32 AddItem(s32 item, s32 count) {
    s32 limit = item >= 48 ? 1 : 99;
    for (s32 i = 0; i < 6; i++) {
        if (gBag[i].item == item && gBag[i].count < limit) {
            s32 moved = limit - gBag[i].count;
            if (moved > count)
                moved = count;
            gBag[i].count += moved;
            count -= moved;
        }
    }
    for (s32 i = 0; i < 6 && count > 0; i++) {
        if (gBag[i].item == 0) {
            gBag[i].item = item;
            gBag[i].count = count > limit ? limit : count;
            count -= gBag[i].count;
        }
    }
    return count;
}

Clock gPlayTime;

void TickClock(void) {
    if (++gPlayTime.frames < 60)
        return;
    gPlayTime.frames = 0;
    if (++gPlayTime.seconds < 60)
        return;
    gPlayTime.seconds = 0;
    if (++gPlayTime.minutes < 60)
        return;
    gPlayTime.minutes = 0;
    if (++gPlayTime.hours > 999) {
        gPlayTime.hours = 999;
        gPlayTime.minutes = gPlayTime.seconds = gPlayTime.frames = 59;
    }
}

/* A checksum of 0 marks an empty file, so no real file may have it. */
u32 Checksum(const u32 *words) {
    u32 sum = 0;
    for (s32 i = 0; i < 8; i++)
        sum += words[i];
    u16 folded = (sum >> 16) + sum;
    return folded ? folded : 0xFFFF;
}

/* Trims the name, makes its first letter a capital, and returns its length. */
s32 FinishName(u8 *name) {
    s32 length = 0;
    while (length < 7 && name[length])
        length++;
    while (length > 0 && name[length - 1] == ' ')
        length--;
    name[length] = 0;
    if (name[0] >= 'a' && name[0] <= 'z')
        name[0] -= 'a' - 'A';
    return length;
}

u8 gScore[6];

/* The score has one decimal digit in each byte, lowest first. Each 100,000 gives a life. */
s32 AddScore(u32 points) {
    u32 carry = 0, before = gScore[5];
    for (s32 i = 0; i < 6; i++) {
        u32 digit = gScore[i] + points % 10 + carry;
        points /= 10;
        carry = digit > 9;
        gScore[i] = carry ? digit - 10 : digit;
    }
    if (carry) {
        for (s32 i = 0; i < 6; i++)
            gScore[i] = 9;
        return 0;
    }
    return gScore[5] != before;
}

u32 Interest(u32 savings, u32 days) {
    u32 rate = savings >= 500000 ? 15 : savings >= 20000 ? 10 : 5;
    u32 interest = savings / 100 * rate * days / 300;
    if (interest > 99999)
        interest = 99999;
    savings += interest;
    return savings > 9999999 ? 9999999 : savings;
}

static const u16 sDaysBefore[12] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};

s32 DayNumber(s32 year, s32 month, s32 day) {
    s32 years = year - 2000;
    s32 days = years * 365 + (years + 3) / 4 - (years + 99) / 100 + (years + 399) / 400;
    if (month > 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0))
        days++;
    return days + sDaysBefore[month - 1] + day - 1;
}

enum { KEY_UP = 0x40, KEY_DOWN = 0x80, KEY_R = 0x100, ROWS = 6 };

void MoveCursor(Menu *menu, u32 keys) {
    s32 cursor = menu->cursor;
    if (keys & KEY_UP)
        cursor = cursor == 0 ? menu->count - 1 : cursor - 1;
    else if (keys & KEY_DOWN)
        cursor = cursor == menu->count - 1 ? 0 : cursor + 1;
    else if (keys & KEY_R)
        cursor = cursor + ROWS < menu->count ? cursor + ROWS : menu->count - 1;
    if (cursor == menu->cursor)
        return;
    PlaySound(1);
    menu->cursor = cursor;
    if (cursor < menu->top)
        menu->top = cursor;
    else if (cursor >= menu->top + ROWS)
        menu->top = cursor - ROWS + 1;
}

s32 StageRank(s32 frames, s32 rings, s32 hits) {
    s32 seconds = frames / 60;
    s32 score = rings * 100 - hits * 500;
    if (seconds < 30)
        score += 50000;
    else if (seconds < 90)
        score += 10000;
    else if (seconds < 300)
        score += (300 - seconds) * 40;
    if (frames >= 35999) /* The timer has stopped at 9:59. */
        return 0;
    if (score >= 60000 && hits == 0)
        return 4;
    return score >= 40000 ? 3 : score >= 15000 ? 2 : 1;
}
