//! Golden Sun's Encounter_SelectEnemyGroup, for the case select_enemy_group.
//!
//! A draw changes the world, so the routine works on copies and raw pointers, and keeps no reference across one.

mod select_enemy_group;

use select_enemy_group::{Calls, World, Zone};

const PARTY_SIZE: usize = 8;
const FORCED_BATTLE: usize = 351;
const NO_BATTLE: [usize; 2] = [352, 353];
const FIXED_MUSIC: usize = 364;
const GUEST: usize = 5;
const GUEST_EXPERIENCE: i32 = 130;
const FIXED_SONG: u16 = 18;
const SONG: u16 = 0x8000;

fn flag(w: &World, number: usize) -> bool {
    w.flags[number / 8] >> (number % 8) & 1 == 1
}

/// The flags give only the size of the party: its members are the first so many of party_order.
fn average_level(w: &World) -> i32 {
    let size = (0..PARTY_SIZE).filter(|&member| flag(w, member)).count();
    let levels = w.game.party_order[..size].iter().map(|&unit| i32::from(w.units[usize::from(unit)].level));
    levels.sum::<i32>().checked_div(size as i32).unwrap_or(0)
}

/// The zone's rate for this party, or None where there are no battles.
fn rate(w: &World) -> Option<i32> {
    let row = &w.zones[w.zone as usize];
    let excess = (average_level(w) - i32::from(row.level)).clamp(0, 5);
    let peaceful = NO_BATTLE.iter().any(|&number| flag(w, number))
        || w.zone == 0
        || w.game.cloaked != 0
        || row.rate == 0
        || (flag(w, GUEST) && w.units[GUEST].experience > GUEST_EXPERIENCE)
        || (excess > 0 && w.game.avoid_distance != 0);
    (!peaceful).then_some(i32::from(row.rate) + 5 * excess)
}

/// The last song before this zone and slot in the list.
fn music(w: &World, slot: usize) -> u16 {
    if flag(w, FIXED_MUSIC) {
        return FIXED_SONG;
    }
    let key = (w.zone * 16) as u16 + slot as u16;
    let before = w.music.iter().take_while(|&&entry| entry != 0 && entry != key);
    before.filter(|&&entry| entry & SONG != 0).last().expect("the list opens with a song") & 0xFFF
}

/// Whether the steps have reached the next battle.
unsafe fn walk(w: *mut World, calls: &Calls, rate: i32) -> bool {
    let work = calls.at((*w).work);
    if (*work).bias == 0 {
        let sum: i32 = [1, -1, 1, -1].iter().map(|sign| sign * calls.random16() as i32).sum();
        (*work).bias = sum / 2;
    }
    let distance = (rate << 20).wrapping_add((16 * rate - 16).wrapping_mul((*work).bias));
    let quotient = (1i32 << 30).checked_div(distance).unwrap_or(-1); // the game's division does not trap
    let walked = i64::from(quotient.wrapping_mul(64)) * i64::from((*w).steps) >> 16;
    (*w).game.encounter_steps = (*w).game.encounter_steps.wrapping_add(walked as i32);
    (*w).game.encounter_steps >= (*work).threshold
}

unsafe fn choose_group(w: *mut World, calls: &Calls, row: Zone) -> u32 {
    (*calls.at((*w).work)).bias = 0;
    let total: u32 = row.weights.iter().copied().map(u32::from).sum();
    if total == 0 {
        return 0;
    }
    let mut pick = calls.random16() * total >> 16;
    let mut slot = 0;
    while pick >= u32::from(row.weights[slot]) {
        pick -= u32::from(row.weights[slot]);
        slot += 1;
    }
    (*w).game.battle_music = music(&*w, slot);
    row.groups[slot].into()
}

unsafe fn select_enemy_group(w: *mut World, calls: &Calls) -> u32 {
    if flag(&*w, FORCED_BATTLE) {
        return choose_group(w, calls, *calls.at((*w).stale_row)); // whichever row the caller left in r9
    }
    match rate(&*w) {
        Some(rate) if walk(w, calls, rate) => choose_group(w, calls, (*w).zones[(*w).zone as usize]),
        _ => 0,
    }
}
