#include "cli/top/browser.h"

#include "cli/top/browser_drawing.h"
#include "cli/top/browser_keys.h"
#include "cli/top/tables.h"
#include "cli/top/terminal.h"
#include "os/clock.h"

// The first picture does not wait for a whole interval.
#define FIRST_WINDOW_NS (250 * NS_PER_MS)

static void browser_deinit(struct browser *browser)
{
    terminal_close();
    browser_forget_answer(browser);
    while (browser->levels.count)
        browser_drop_level(browser);
    vector_deinit(&browser->levels);
    live_window_deinit(&browser->window);
    symbol_search_destroyp(&browser->search);
    free(browser->message);
}

static struct error *refresh(struct browser *browser)
{
    browser_remember_selection(browser);
    TRY(sampler_take_window(browser->sampler, WINDOW_OF_LAST_SECONDS, &browser->window));
    browser_answer_view(browser);
    return NULL;
}

static struct cadence cadence_of(const struct browser *browser)
{
    struct cadence cadence = browser->sampler->cadence;
    if (browser->window.fd < 0)
        cadence.interval_ns = minimum(cadence.interval_ns, FIRST_WINDOW_NS);
    return cadence;
}

static struct error *wait_for_events(struct browser *browser)
{
    struct sampler *sampler = browser->sampler;
    struct pollfd watched[] = {
        {STDIN_FILENO, POLLIN}, {sampler->socket, POLLIN}, {sampler->signals->fd, POLLIN}};
    struct cadence cadence = cadence_of(browser);
    struct timespec timeout = cadence_wait(&cadence, clock_now_ns());
    terminal_poll(watched, ARRAY_COUNT(watched), browser->is_paused ? NULL : &timeout);
    signals_read(sampler->signals);
    browser->is_done = watched[0].revents & (POLLHUP | POLLERR | POLLNVAL);
    if (!watched[1].revents)
        return NULL;
    TRY(sampler_notice_stop(sampler));
    browser_tell(browser, "%s. This window can still be read and saved.",
                 sampler->has_target_exited ? "The target has exited" : "The recording has ended");
    return NULL;
}

static bool is_running(const struct browser *browser)
{
    const struct sampler *sampler = browser->sampler;
    return !browser->is_done && !sampler->signals->stop_signal &&
           (!sampler->has_stopped || browser->is_paused);
}

static struct error *run(struct browser *browser)
{
    browser_draw(browser);
    while (is_running(browser)) {
        TRY(wait_for_events(browser));
        bool has_changed = browser->sampler->has_stopped;
        // Each key acts on what the user saw, so keys come before the refresh.
        for (int key; is_running(browser) && (key = terminal_read_key()) != NO_KEY;) {
            TRY(browser_press(browser, key));
            browser_draw(browser);
        }
        struct cadence cadence = cadence_of(browser);
        if (is_running(browser) && !browser->is_paused &&
            clock_now_ns() >= cadence_next_ns(&cadence)) {
            TRY(refresh(browser));
            has_changed = true;
        }
        if (has_changed && is_running(browser))
            browser_draw(browser);
    }
    return NULL;
}

// The screen is gone once the terminal is restored, so its table is left in the scrollback.
static struct error *print_last_table(struct browser *browser)
{
    browser_forget_answer(browser);
    TRY(sampler_take_window(browser->sampler, WINDOW_OF_LAST_SECONDS, &browser->window));
    TRY(view_ask(&browser->levels.items[0].view, browser->window.fd, DEFAULT_TEXT_ROWS, NULL,
                 &browser->result));
    browser->result.answer.main_table->omitted_rows = 0;
    return output_answer(&(struct output){0}, &browser->result.answer);
}

struct error *browse(struct sampler *sampler, const struct view *first)
{
    CLEANUP(browser_deinit) struct browser browser = {sampler, first, .window = LIVE_WINDOW_NONE};
    vector_push(&browser.levels, {*first});
    TRY(symbol_search_create(&sampler->options->symbols, &browser.search));
    TRY(run(&browser));
    terminal_close();
    bool has_quit = browser.is_done || sampler->signals->stop_signal;
    return has_quit ? NULL : print_last_table(&browser);
}
