// The HTML around a page's data.
//
// Names from a trace reach the viewer only inside blocks, which are base64. The policy lets the
// page run its one script and its engine and load nothing, and makes any attempt to parse text as
// HTML an error.
#include "base/numbers.h"
#include "render/escape.h"
#include "render/page/page.h"
#include "render/page/viewer.h"

uint64_t page_size_without_data(void)
{
    return strlen(viewer_script) + strlen(viewer_style) + strlen(viewer_engine);
}

uint64_t page_finish(struct page *page)
{
    buffer_text(&page->traces);
    buffer_text(&page->comparison);
    buffer_text(&page->title);
    buffer_text(&page->plain_text);
    return page->blocks.packed_size / 3 * 4 + 64 * page->blocks.all.count +
           page_size_without_data() + page->plain_text.count;
}

static void put_escaped(struct bytes text, FILE *out)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '<' || text.data[i] == '>' || text.data[i] == '&')
            fprintf(out, "&#%d;", text.data[i]);
        else
            putc(text.data[i], out);
}

static void append_base64(struct buffer *out, struct bytes bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    vector_reserve(out, out->count + (bytes.size + 2) / 3 * 4);
    for (size_t start = 0; start < bytes.size; start += 3) {
        size_t count = minimum(bytes.size - start, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? bytes.data[start + i] : 0);
        for (size_t i = 0; i < 4; i++)
            out->items[out->count++] = i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
}

static void put_head(const struct page *page, FILE *out)
{
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'sha256-%s' 'wasm-unsafe-eval'; style-src 'sha256-%s'; img-src data:; "
            "base-uri 'none'; "
            "form-action 'none'; require-trusted-types-for 'script'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"kerntide " KERNTIDE_VERSION "\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n<title>",
            viewer_script_hash, viewer_style_hash);
    AUTO_VECTOR struct buffer title = {0};
    escape_for_terminal(&title, (const char *)page->title.items);
    put_escaped(buffer_bytes(&title), out);
    fprintf(out, " - kerntide</title>\n<style>%s</style>\n</head>\n", viewer_style);
}

void render_page(const struct page *page, FILE *out)
{
    put_head(page, out);
    fputs("<body>\n<div id=\"app\"></div>\n<noscript><p>The viewer needs JavaScript: save this "
          "file and open it in a browser. In short:</p><pre>",
          out);
    put_escaped(buffer_bytes(&page->plain_text), out);
    fprintf(out,
            "</pre></noscript>\n<script type=\"application/json\" id=\"manifest\">"
            "{\"traces\":[%s],\"comparison\":%s}</script>\n"
            "<script type=\"text/plain\" id=\"engine\">%s</script>\n<script>%s</script>\n",
            (const char *)page->traces.items,
            page->comparison.count ? (const char *)page->comparison.items : "null", viewer_engine,
            viewer_script);
    AUTO_VECTOR struct buffer text = {0};
    for (size_t i = 0; i < page->blocks.all.count && !ferror(out); i++) {
        text.count = 0;
        append_base64(&text, buffer_bytes(&page->blocks.all.items[i]));
        fprintf(out, "<script type=\"text/plain\" id=\"block%zu\">", i);
        fwrite(text.items, 1, text.count, out);
        fputs("</script>\n", out);
    }
    fputs("<div id=\"end\"></div>\n</body>\n</html>\n", out);
}
