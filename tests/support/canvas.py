"""Reads what a page draws on its canvases."""

# Each canvas keeps the calls of its last picture, with their places in its own pixels.
WATCH = """
const pens = CanvasRenderingContext2D.prototype;
const wrap = (name, note) => {
    const own = pens[name];
    pens[name] = function (...given) {
        note(this.canvas, this.getTransform(), ...given);
        own.apply(this, given);
    };
};
wrap("clearRect", (canvas) => Object.assign(canvas, {texts: [], frames: []}));
wrap("fillText", (canvas, {e, f}, text, x, y) => canvas.texts?.push([text, x + e, y + f]));
wrap("strokeRect", (canvas, {e, f}, x, y, width, height) =>
    canvas.frames?.push([x + e + width / 2, y + f + height / 2]));
dispatchEvent(new Event("resize"));
"""
# The grid is grey, and what is plotted is not.
COLOURED = """
const [canvas, x, y, width, height] = arguments;
const pen = new OffscreenCanvas(width, height).getContext("2d"), found = [];
pen.drawImage(canvas, -x, -y);
const {data} = pen.getImageData(0, 0, width, height);
for (let i = 0; i < width * height; i++) {
    const [red, green, blue, alpha] = data.subarray(4 * i, 4 * i + 4);
    if (alpha && Math.max(red, green, blue) - Math.min(red, green, blue) > 40)
        found.push([x + i % width, y + Math.floor(i / width)]);
}
return found;
"""


def watch(browser):
    """Until another page is opened."""
    browser.run(WATCH)
    return browser


def _drawn(browser, selector, what):
    browser.settle()
    return browser.run(f"return arguments[0].{what}", browser.find(f"{selector} canvas"))


def placed_texts(browser, selector):
    """Of the canvas in that element. Each is the text, its left and its middle."""
    return _drawn(browser, selector, "texts")


def texts(browser, selector):
    return [text for text, _, _ in placed_texts(browser, selector)]


def frames(browser, selector):
    """The middle of each."""
    return _drawn(browser, selector, "frames")


def click_text(browser, selector, text):
    x, y = next(place for own, *place in placed_texts(browser, selector) if own == text)
    browser.click_at(browser.find(selector), round(x) + 2, round(y))


def coloured(browser, canvas, x, y, width, height):
    """The places of the pixels in that box which have a colour."""
    return browser.run(COLOURED, canvas, *map(round, (x, y, width, height)))
