/* The rest of the game, as the stand-in sees it. Each routine is an import, for a case to hook. */
#include <stdbool.h>
#include <stdint.h>

typedef const char *Text;

void create(Text), create_heap(Text), load(Text), set_handler(Text), start_thread(Text), stop_thread(Text);
void work_on(Text), open_screen(Text), show_screen(Text), update_tips(Text), load_dungeon_pack(Text);
void activate_pack(Text), set_statistics_paths(Text), request_event(Text);
void initialize_graphics_layer(void), initialize_e3(void), initialize_pause_menu(void);
void show_add_on_version_error(void), finish_startup_logo(void), clear_all_caches(void), stop_compaction(void);
void reset_progress(void), mark_loading(void), request_pre_delete(void), update_map_flags(void);
void clear_actor_create_queue(void), start_background(void);
void create_title_binder(bool hide_logo), set_progress(int percent);
void set_add_on_map(Text type, Text name), report_dungeon(Text event, Text name);
bool is_loading_screen_visible(void), is_dungeon_pack_ready(void), is_title_pack_ready(void);
bool is_background_done(void), is_tera_loaded(void), is_tera_collision_ready(void);
