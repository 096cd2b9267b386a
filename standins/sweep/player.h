struct player {
    short hp, max_hp;
    short speed;
    unsigned char level;
};

extern int coins;
void play_sound(int number);
