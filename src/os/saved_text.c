#include "os/saved_text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <uchardet/uchardet.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/library.h"

// uchardet is loaded on request, because its libstdc++ would slow the start of every command.
#define LIBRARY_NAME "libuchardet.so.0"
#define SAMPLE_SIZE (16 * KIB)
#define WESTERN "WINDOWS-1252"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define END_OF_DOS_FILE 0x1a

static void name_encoding(struct decoding *decoding, const char *name)
{
    // To iconv, Shift JIS has a yen sign where Windows has the backslash of every counter's path.
    bool is_japanese = strcasecmp(name, "SHIFT_JIS") == 0;
    snprintf(decoding->encoding, sizeof(decoding->encoding), "%s", is_japanese ? "CP932" : name);
}

static struct error *detect(struct bytes sample, struct decoding *decoding)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!library)
        return error_failure("it is not UTF-8, and finding its encoding needs a library: %s; "
                             "install libuchardet0, or give --encoding",
                             dlerror());
    uchardet_t detector = LIBRARY_CALL(library, uchardet_new)();
    LIBRARY_CALL(library, uchardet_handle_data)(detector, (const char *)sample.data, sample.size);
    LIBRARY_CALL(library, uchardet_data_end)(detector);
    const char *name = LIBRARY_CALL(library, uchardet_get_charset)(detector);
    if (*name)
        name_encoding(decoding, name);
    decoding->is_guess = !text_starts_with(name, "UTF-16") && !text_starts_with(name, "UTF-32");
    LIBRARY_CALL(library, uchardet_delete)(detector);
    return NULL;
}

static unsigned line_after(const uint8_t *text, size_t size)
{
    unsigned line = 1;
    for (size_t i = 0; i < size; i++)
        line += text[i] == '\n';
    return line;
}

// With `ret_offset`, stops at the first invalid byte, and gives its offset.
static struct error *convert(struct bytes saved, struct decoding *decoding, struct buffer *out,
                             size_t *ret_offset)
{
    const char *encoding = decoding->encoding;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_usage(
            "there is no encoding '%s'; give --encoding one such as CP1250 or CP932, from the "
            "list of iconv -l",
            encoding);
    size_t unit = strcasestr(encoding, "UTF-32") ? 4 : strcasestr(encoding, "UTF-16") ? 2 : 1;
    char *next = (char *)saved.data;
    out->count = 0;
    decoding->has_flaw = decoding->is_cut = false;
    // A last call without input flushes a letter that was waiting for an accent.
    size_t left = saved.size;
    for (bool is_last = false; !is_last;) {
        is_last = !left;
        vector_reserve(out, out->count + left + sizeof(uint64_t));
        char *end = (char *)out->items + out->count;
        size_t room = out->capacity - out->count;
        int failure =
            iconv(converter, is_last ? NULL : &next, &left, &end, &room) == SIZE_MAX ? errno : 0;
        out->count = out->capacity - room;
        if (failure != EINVAL && failure != EILSEQ)
            continue;
        decoding->odd_line = decoding->odd_line ?: line_after(out->items, out->count);
        decoding->is_cut = failure == EINVAL;
        decoding->has_flaw |= failure == EILSEQ;
        if (ret_offset)
            *ret_offset = saved.size - left;
        if (ret_offset || decoding->is_cut)
            break;
        buffer_append_text(out, REPLACEMENT_CHARACTER);
        next += minimum(unit, left);
        left -= minimum(unit, left);
    }
    iconv_close(converter);
    return NULL;
}

// Files that were joined have a byte order mark at each seam, and a file that outlived a crash ends
// in zeros.
static void tidy(struct buffer *text, struct decoding *decoding)
{
    const uint8_t *next = (const uint8_t *)buffer_text(text), *end = next + text->count;
    uint8_t *out = text->items;
    for (; next < end; next++) {
        if (*next == (uint8_t)*BYTE_ORDER_MARK &&
            text_starts_with((const char *)next, BYTE_ORDER_MARK))
            next += strlen(BYTE_ORDER_MARK) - 1;
        else if (*next == '\r' && next[1] != '\n' && next[1] != '\r')
            *out++ = '\n';
        else if (*next && *next != '\r' && *next != END_OF_DOS_FILE)
            *out++ = *next;
        else if (!*next && !decoding->zero_line)
            decoding->zero_line = line_after(text->items, (size_t)(out - text->items));
    }
    text->count = (size_t)(out - text->items);
}

static bool is_spelled_with(const char *text, const char *alphabet)
{
    static const char common[] = NO_BREAK_SPACE "éÉµ°©®™€‘’“”„–—…«»·•²´ºª×§±";
    while (*text) {
        size_t size = 1;
        while ((text[size] & 0xc0) == 0x80)
            size++;
        if (size > 1 && !memmem(common, strlen(common), text, size) &&
            !memmem(alphabet, strlen(alphabet), text, size))
            return false;
        text += size;
    }
    return true;
}

// Text in another code page, read as this one, soon mixes letters that no one language has.
static bool is_western(const char *text)
{
    static const char *const alphabets[] = {
        "àâçèêëîïôùûüœÀÂÇÈÊËÎÏÔÙÛÜŒ", // French
        "äöüßåÄÖÜÅ",                  // German, Swedish and Finnish
        "àèìòùÀÈÌÒÙ",                 // Italian
        "áíñóúüÁÍÑÓÚÜ¡¿",             // Spanish
        "áàâãçêíóôõúÁÀÂÃÇÊÍÓÔÕÚ",     // Portuguese
        "æøåÆØÅ",                     // Danish and Norwegian
        "àçèíïòóúüÀÇÈÍÏÒÓÚÜ",         // Catalan
        "áèëïóöüÁÈËÏÓÖÜ",             // Dutch
        "áæðíóöúýþÁÆÐÍÓÖÚÝÞ",         // Icelandic
        "£¥¢¹³¼½¾÷¬¶‰†",              // English
    };
    for (size_t i = 0; i < ARRAY_COUNT(alphabets); i++)
        if (is_spelled_with(text, alphabets[i]))
            return true;
    return false;
}

// From a few accented letters, uchardet names a code page at random. So it is asked only about text
// that makes no sense in the commonest one.
static struct error *guess(struct bytes sample, struct decoding *decoding)
{
    AUTO_VECTOR struct buffer text = {0};
    struct decoding western = {.encoding = WESTERN};
    TRY(convert(sample, &western, &text, NULL));
    tidy(&text, &western);
    name_encoding(decoding, WESTERN);
    decoding->is_guess = true;
    return is_western(buffer_text(&text)) ? NULL : detect(sample, decoding);
}

struct error *saved_text_decode(struct bytes saved, const char *encoding, struct buffer *ret,
                                struct decoding *ret_decoding)
{
    // Skips a UTF-8 byte order mark. Text in a code page is sometimes appended to one, and uchardet
    // would believe the mark.
    const size_t mark_size = strlen(BYTE_ORDER_MARK);
    if (saved.size >= mark_size && memcmp(saved.data, BYTE_ORDER_MARK, mark_size) == 0)
        saved = (struct bytes){saved.data + mark_size, saved.size - mark_size};
    // uchardet knows UTF-16 only by its mark. No other text has half of its first two bytes zero.
    if (!encoding && saved.size >= 2 && !saved.data[0] != !saved.data[1])
        encoding = saved.data[0] ? "UTF-16LE" : "UTF-16BE";
    *ret_decoding = (struct decoding){0};
    name_encoding(ret_decoding, encoding ?: "UTF-8");
    size_t offset = 0;
    TRY(convert(saved, ret_decoding, ret, encoding ? NULL : &offset));
    if (!encoding && ret_decoding->has_flaw) {
        // The detector is slow, and learns nothing from the figures that fill a log.
        offset -= minimum(offset, SAMPLE_SIZE / 2);
        TRY(guess((struct bytes){saved.data + offset, minimum(saved.size - offset, SAMPLE_SIZE)},
                  ret_decoding));
        if (!ret_decoding->is_guess)
            ret_decoding->odd_line = 0;
        TRY(convert(saved, ret_decoding, ret, NULL));
    }
    tidy(ret, ret_decoding);
    return NULL;
}

char *saved_text_trim(char *text)
{
    const size_t wide = strlen(NO_BREAK_SPACE);
    for (text += strspn(text, " \t"); text_starts_with(text, NO_BREAK_SPACE);)
        text += wide + strspn(text + wide, " \t");
    for (size_t length = strlen(text); length; text[length] = '\0') {
        if (text[length - 1] == ' ' || text[length - 1] == '\t')
            length--;
        else if (length >= wide && text_equal(text + length - wide, NO_BREAK_SPACE))
            length -= wide;
        else
            break;
    }
    return text;
}
