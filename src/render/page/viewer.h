// The viewer, as the build bundles it from viewer/.
#pragma once

extern const char viewer_script[], viewer_style[];
// The SHA-256 of each in base64, for the page's Content-Security-Policy.
extern const char viewer_script_hash[], viewer_style_hash[];
// The engine as WebAssembly, through gzip and base64.
extern const char viewer_engine[];
