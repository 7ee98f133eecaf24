// The viewer, as the build bundles it from viewer/.
#pragma once

extern const char viewer_script[], viewer_style[];
// Their SHA-256 in base64, by which the page allows them and nothing else.
extern const char viewer_script_hash[], viewer_style_hash[];
// The engine as WebAssembly, through gzip and base64.
extern const char viewer_engine[];
