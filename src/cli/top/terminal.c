#include "cli/top/terminal.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <termcap.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/library.h"
#include "render/escape.h"

#define LIBRARY_NAME "libncursesw.so.6"
#define CURSES_CALL(function) LIBRARY_CALL(terminal.library, function)

// How long ncurses waits for the rest of a key's sequence before it takes Esc for a key.
#define ESCAPE_DELAY_MS 50
#define HANDLER_STACK_SIZE (64 * KIB)
#define DELETE_CHARACTER 127

static struct {
    void *library;
    SCREEN *screen;
    WINDOW *window;
    int (*restore)(void); // endwin, which a signal's handler cannot look up.
    pid_t owner; // Forked children inherit the handlers, but must leave the terminal alone.
    sigset_t waiting_mask;
    int attributes[STYLE_COUNT];
} terminal;

// SIGINT, SIGTERM and SIGHUP are not here: the caller reads them, and closes the terminal.
static const int fatal_signals[] = {SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
                                    SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGSYS};

void terminal_restore(void)
{
    if (terminal.owner == getpid())
        terminal.restore();
}

static void restore_and_die(int number)
{
    terminal_restore();
    raise(number);
}

static void catch_fatal_signals(void)
{
    static char stack[HANDLER_STACK_SIZE];
    sigaltstack(&(stack_t){stack, .ss_size = sizeof(stack)}, NULL);
    struct sigaction old,
        action = {.sa_handler = restore_and_die, .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK)};
    for (size_t i = 0; i < ARRAY_COUNT(fatal_signals); i++)
        if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
}

// The handlers of ncurses draw, so they may run only while we wait.
static void defer_signals_of_curses(void)
{
    sigset_t deferred;
    sigemptyset(&deferred);
    sigaddset(&deferred, SIGWINCH);
    sigaddset(&deferred, SIGTSTP);
    sigprocmask(SIG_BLOCK, &deferred, &terminal.waiting_mask);
}

static void choose_attributes(void)
{
    static const struct {
        attr_t plain, coloured;
        short colour;
    } styles[STYLE_COUNT] = {
        [STYLE_STRONG] = {A_BOLD, A_BOLD},
        [STYLE_BAR] = {A_REVERSE, A_REVERSE},
        [STYLE_SELECTED] = {A_REVERSE | A_BOLD, A_REVERSE, COLOR_CYAN},
        [STYLE_HOT] = {A_BOLD, A_BOLD, COLOR_RED},
        [STYLE_WARM] = {.colour = COLOR_GREEN},
        [STYLE_WARNING] = {A_BOLD, .colour = COLOR_YELLOW},
    };
    bool has_colour = !*(getenv("NO_COLOR") ?: "") && CURSES_CALL(has_colors)() &&
                      CURSES_CALL(start_color)() == OK && CURSES_CALL(use_default_colors)() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        terminal.attributes[style] = (int)styles[style].plain;
        if (has_colour && styles[style].colour &&
            CURSES_CALL(init_pair)((short)style, styles[style].colour, -1) == OK)
            terminal.attributes[style] =
                (int)styles[style].coloured | CURSES_CALL(COLOR_PAIR)(style);
    }
}

struct error *terminal_open(void)
{
    const char *name = getenv("TERM") ?: "";
    if (!(terminal.library = dlopen(LIBRARY_NAME, RTLD_NOW)))
        return error_failure("the screen needs " LIBRARY_NAME "; install libncursesw6");
    // ncurses would take these for the size, whatever the terminal says.
    unsetenv("LINES");
    unsetenv("COLUMNS");
    // The type is looked up first, because newterm leaks memory when it fails.
    if (!*name || CURSES_CALL(tgetent)(NULL, name) != 1)
        return error_failure("the terminal type '%s' is unknown; set TERM, as in TERM=xterm", name);
    if (!CURSES_CALL(tigetstr)("cup") ||
        !(terminal.screen = CURSES_CALL(newterm)(name, stdout, stdin)))
        return error_failure("a terminal of type '%s' cannot move its cursor; set TERM, as in "
                             "TERM=xterm",
                             name);
    terminal.restore = CURSES_CALL(endwin);
    terminal.owner = getpid();
    catch_fatal_signals();
    defer_signals_of_curses();
    terminal.window = *(WINDOW **)dlsym(terminal.library, "stdscr");
    CURSES_CALL(cbreak)();
    CURSES_CALL(noecho)();
    CURSES_CALL(keypad)(terminal.window, true);
    CURSES_CALL(nodelay)(terminal.window, true);
    CURSES_CALL(set_escdelay)(ESCAPE_DELAY_MS);
    CURSES_CALL(curs_set)(0);
    choose_attributes();
    return NULL;
}

void terminal_close(void)
{
    if (!terminal.owner)
        return;
    terminal.restore();
    terminal.owner = 0;
    signal(SIGTSTP, SIG_DFL);
    signal(SIGWINCH, SIG_DFL);
    CURSES_CALL(delscreen)(terminal.screen);
}

void terminal_poll(struct pollfd *watched, size_t count, const struct timespec *timeout)
{
    if (ppoll(watched, count, timeout, &terminal.waiting_mask) >= 0)
        return;
    for (size_t i = 0; i < count; i++)
        watched[i].revents = 0;
}

int terminal_read_key(void)
{
    static const struct {
        int code;
        enum terminal_key key;
    } keys[] = {
        {ERR, NO_KEY},
        {KEY_UP, UP_KEY},
        {KEY_DOWN, DOWN_KEY},
        {KEY_LEFT, LEFT_KEY},
        {KEY_RIGHT, RIGHT_KEY},
        {KEY_PPAGE, PAGE_UP_KEY},
        {KEY_NPAGE, PAGE_DOWN_KEY},
        {KEY_HOME, HOME_KEY},
        {KEY_END, END_KEY},
        {KEY_ENTER, ENTER_KEY},
        {'\n', ENTER_KEY},
        {'\r', ENTER_KEY},
        {KEY_BACKSPACE, BACKSPACE_KEY},
        {'\b', BACKSPACE_KEY},
        {DELETE_CHARACTER, BACKSPACE_KEY},
    };
    int code = CURSES_CALL(wgetch)(terminal.window);
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return code <= UINT8_MAX ? code : OTHER_KEY;
}

struct screen terminal_size(void)
{
    return (struct screen){(size_t)maximum(CURSES_CALL(getmaxx)(terminal.window), 1),
                           (size_t)maximum(CURSES_CALL(getmaxy)(terminal.window), 1)};
}

void terminal_erase(void)
{
    CURSES_CALL(werase)(terminal.window);
}

void terminal_repaint(void)
{
    CURSES_CALL(clearok)(terminal.window, true);
}

void terminal_put(size_t row, size_t column, enum text_style style, const char *text)
{
    size_t width = terminal_size().columns;
    if (column >= width || CURSES_CALL(wmove)(terminal.window, (int)row, (int)column) == ERR)
        return;
    AUTO_FREE char *shown = text_format("%.*s", (int)display_prefix(text, width - column), text);
    size_t padding = width - column - minimum(display_width(shown), width - column);
    AUTO_FREE char *line = text_format("%s%*s", shown, (int)padding, "");
    CURSES_CALL(wattrset)(terminal.window, terminal.attributes[style]);
    CURSES_CALL(waddstr)(terminal.window, line);
}

void terminal_show(void)
{
    CURSES_CALL(wrefresh)(terminal.window);
}
