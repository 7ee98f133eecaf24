# The native twin of build/wasm/answers.wasm, which scripts/build-wasm makes.
executable('answers', 'answers.c', dependencies: core)
