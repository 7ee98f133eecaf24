#include "base/text.h"
#include "binary/demangle.h"
#include "support/harness.h"

// Other names in the binaries that the symbols below were compiled into.
#define ADA "__gnat_finalize shopB ada__strings_E system__memoryS"
#define GCCGO "__go_init_main"
#define HASKELL "hs_main"
#define NIM "NimMain"
#define OBJECTIVE_C "__objc_class_name_My __objc_class_name_My_Cart"
#define OCAML "caml_call_gc"
#define EVERY_RUNTIME ADA " " GCCGO " " HASKELL " " NIM " " OBJECTIVE_C " " OCAML

static void assert_named_in(const char *others, const char *symbol, const char *name,
                            const char *signature)
{
    AUTO_FREE char *strings = text_copy(others);
    for (char *rest = strings; strsep(&rest, " ");)
        ;
    CLEANUP(language_marks_deinit) struct language_marks marks = {0};
    language_marks_add(&marks, (struct bytes){(const uint8_t *)strings, strlen(others) + 1});
    CLEANUP(function_name_deinit) struct function_name function;
    function_name_init(&function, symbol, &marks);
    assert_string_equal(function.name, name);
    assert_string_equal(function.signature ?: "", signature);
}

static void assert_named(const char *symbol, const char *name, const char *signature)
{
    assert_named_in("main", symbol, name, signature);
}

// In a binary of C alone, the same symbol is a function's own name.
static void assert_named_only_in(const char *others, const char *symbol, const char *name,
                                 const char *signature)
{
    assert_named_in(others, symbol, name, signature);
    assert_named(symbol, symbol, "");
}

TEST(cpp_parameters_are_in_the_signature_only)
{
    assert_named("_ZN8geometry4areaERK6Circle", "geometry::area", "geometry::area(Circle const&)");
    assert_named("_ZN5ShapeD2Ev", "Shape::~Shape", "Shape::~Shape()");
    assert_named("_ZNK5Shape4sizeEv", "Shape::size", "Shape::size() const");
    assert_named("_Z3maxIiET_S0_S0_", "max<int>", "max<int>(int, int)");
}

TEST(a_clone_has_the_name_of_its_function)
{
    assert_named("_Z4worki.cold", "work", "work(int)");
    assert_named("_Z4worki.constprop.0.isra.0", "work", "work(int)");
}

TEST(rust_names_lose_their_hashes)
{
    assert_named("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", "");
    assert_named("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write", "");
    assert_named("_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
                 "app::main::{{closure}}", "");
    assert_named("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar", "");
    assert_named("_RNvNtCs1234_7mycrate3foo3bar.llvm.123", "mycrate::foo::bar", "");
}

TEST(versions_are_dropped_but_a_stub_stays_a_stub)
{
    assert_named("memcpy@@GLIBC_2.14", "memcpy", "");
    assert_named("_Znwm@GLIBCXX_3.4", "operator new", "operator new(unsigned long)");
    assert_named("memcpy@plt", "memcpy@plt", "");
    assert_named("_Z4worki@plt", "work@plt", "work(int)@plt");
}

TEST(other_names_are_left_alone)
{
    const char *names[] = {"", "main", "i", "_Z", "_ZN3cut", "_Read", "JS:run /@scope/a.js"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        assert_named(names[i], names[i], "");
}

TEST(rust_names_have_their_letters_beyond_ascii)
{
    assert_named("_ZN5names13gr$uf6$$udf$e17h78d725d05defdfa3E", "names::größe", "");
    assert_named("_ZN5names13gr$uf6$$udf$e17h78d725d05defdfa3E.llvm.12.cold", "names::größe", "");
    assert_named("_ZN49_$LT$a..$u8ba1$$u7b97$$u20$as$u20$b..$u10400$$GT$1f17h78d725d05defdfa3E",
                 "<a::计算 as b::𐐀>::f", "");
    assert_named("_RNvCs4T4zK9Otvt5_5namesu9gre_6ka8i", "names::größe", "");
    assert_named("_RNvCs4T4zK9Otvt5_5namesu9gre_6ka8i.0", "names::größe", "");
}

TEST(d_parameters_are_in_the_signature_only)
{
    assert_named("_D4shop4cart5addUpFiZv", "shop.cart.addUp", "shop.cart.addUp(int)");
    assert_named("_D4shop4cart5addUpFiZv.part.0", "shop.cart.addUp", "shop.cart.addUp(int)");
    assert_named("_D4shop4cart1K7größeMFZi", "shop.cart.K.größe", "shop.cart.K.größe()");
    assert_named("_D4shop4cart__T6BasketTiZQk5totalMxFiZ5innerMFNaNbNiNfiZi",
                 "shop.cart.Basket!(int).Basket.total.inner",
                 "shop.cart.Basket!(int).Basket.total(int) const.inner(int)");
    assert_named("_Dmain", "D main", "");
}

TEST(fortran_procedures_follow_their_module)
{
    assert_named("__geo_m_MOD_add_up", "geo_m::add_up", "");
    assert_named("__geo_m.sub_s_MOD_hid", "geo_m.sub_s::hid", "");
    assert_named("__geo_m_MOD_far._omp_fn.0", "geo_m::far", "");
}

TEST(pascal_names_have_their_unit_and_class)
{
    assert_named("P$PP_$$_LOC", "PP.LOC", "PP.LOC()");
    assert_named("CARTU$_$TB_$__$$_TOTAL$LONGINT$ANSISTRING$$LONGINT", "CARTU.TB.TOTAL",
                 "CARTU.TB.TOTAL(LONGINT, ANSISTRING)");
    assert_named("CARTU$_$TB_$_TOTAL$LONGINT$ANSISTRING$$LONGINT_$$_DEEP", "CARTU.TB.TOTAL.DEEP",
                 "CARTU.TB.TOTAL.DEEP()");
    assert_named("CARTU$_$TG$1$CRC9F312717_$__$$_PUT$LONGINT", "CARTU.TG.PUT",
                 "CARTU.TG.PUT(LONGINT)");
    assert_named("CARTU_$$_$plus$R$R$$R", "CARTU.operator plus", "CARTU.operator plus(R, R)");
}

TEST(ada_names_need_their_unit_in_the_binary)
{
    assert_named_only_in(ADA, "_ada_shop", "shop", "");
    assert_named_only_in(ADA, "shop__cart__add_up.9", "shop.cart.add_up", "");
    assert_named_only_in(ADA, "shop__cart__add_up__2.11", "shop.cart.add_up", "shop.cart.add_up#2");
    assert_named_only_in(ADA, "shop__cart__Oadd.12", "shop.cart.\"+\"", "");
    assert_named_only_in(ADA, "shop__cart__workerTKB.4", "shop.cart.worker", "");
    assert_named_only_in(ADA, "shop__grUf6Udfe", "shop.größe", "");
    assert_named_only_in(ADA, "system__pack_88__clusterIP", "system.pack_88.clusterIP", "");
    assert_named_only_in(ADA, "ada__aSO__bSO__cSO__dSO", "ada.aSO.bSO.cSO.dSO", "");
}

TEST(ocaml_stamps_are_in_the_signature_only)
{
    assert_named_only_in(OCAML, "camlStdlib__List__aux_477", "Stdlib.List.aux",
                         "Stdlib.List.aux_477");
    assert_named_only_in(OCAML, "camlMy_cart__a__b_2_94", "My_cart.a__b_2", "My_cart.a__b_2_94");
    assert_named_only_in(OCAML, "camlMy_cart__$2b$21_85", "My_cart.+!", "My_cart.+!_85");
    assert_named_only_in(OCAML, "camlMy_cart__fun_173", "My_cart.fun_173", "");
    assert_named_only_in(OCAML, "camlDune__exe__Main.entry", "Dune.exe.Main.entry", "");
}

TEST(haskell_names_are_z_decoded)
{
    assert_named_only_in(HASKELL, "Main_zdwaddUpzq_info", "Main.$waddUp'", "");
    assert_named_only_in(HASKELL, "Main_zlzpzg_info", "Main.<+>", "");
    assert_named_only_in(HASKELL, "Main_grz0f6Uz0dfUe_slow", "Main.größe", "");
    assert_named_only_in(HASKELL, "ghczmprim_GHCziTuple_Z3T_con_info", "GHC.Tuple.(,,)",
                         "ghc-prim:GHC.Tuple.(,,)");
}

TEST(gccgo_names_lose_their_escapes)
{
    assert_named_only_in(GCCGO, "main.B.Add__up..func1", "main.B.Add_up..func1", "");
    assert_named_only_in(GCCGO, "main.gr_u00f6_u00dfe", "main.größe", "");
    assert_named_only_in(GCCGO, "golang_0org_1x_1text.Form.Span", "golang.org/x/text.Form.Span",
                         "");
}

TEST(objective_c_methods_are_in_brackets)
{
    assert_named_only_in(OBJECTIVE_C, "_c_My_Cart__addUp_with_", "+[My_Cart addUp:with:]", "");
    assert_named_only_in(OBJECTIVE_C, "_i_My_Cart_Extra_more_", "-[My_Cart(Extra) more:]", "");
    assert_named_only_in(OBJECTIVE_C, "_i_My_Cart___priv", "-[My_Cart _priv]", "");
}

TEST(nim_procedures_follow_their_module)
{
    assert_named_only_in(NIM, "addInt__stdZprivateZdigitsutils_164",
                         "std/private/digitsutils.addInt", "std/private/digitsutils.addInt#164");
}

TEST(c_keeps_its_names_beside_any_runtime)
{
    const char *names[] = {
        "uv__io_poll", "a__b.cold",        "a__b.part.0",  "caml_alloc",      "_Dump",
        "_D3",         "_i_am_c",          "get_cpu_info", "__fast_MOD_N",    "stg_SRT_8_info",
        "_ada_x",      "__GI___libc_free", "a__1",         "runtime.mstart_m"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        assert_named_in(EVERY_RUNTIME, names[i], names[i], "");
}

TEST(a_symbol_stays_if_its_escapes_spell_what_cannot_be_shown)
{
    const char *names[] = {"_ZN5$u1b$17h78d725d05defdfa3E", "_ZN7$ud800$17h78d725d05defdfa3E",
                           "camlA__$0a_1", "Main_z0U_info", "main.a_x9b"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        assert_named_in(EVERY_RUNTIME, names[i], names[i], "");
}

TEST(a_long_template_is_demangled)
{
    AUTO_VECTOR struct buffer symbol = {0}, name = {0};
    for (int i = 0; i < 300; i++) {
        buffer_printf(&symbol, "%s4T%03d", i ? "" : "_ZN1aI", i);
        buffer_printf(&name, "%sT%03d", i ? ", " : "a<", i);
    }
    buffer_append_text(&symbol, "E1fE");
    buffer_append_text(&name, ">::f");
    assert_named(buffer_text(&symbol), buffer_text(&name), "");
}

// In each, every further type is a pair of the one before.
TEST(a_symbol_stays_if_its_name_would_be_huge)
{
    AUTO_VECTOR struct buffer cpp = {0}, d = {0};
    buffer_append_text(&cpp, "_Z1fI1pIiiE");
    buffer_append_text(&d, "_D1fFHHiiHii");
    for (int i = 0; i < 34; i++) {
        char last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        buffer_printf(&cpp, "S0_IS%c_S%c_E", last, last);
        buffer_append_text(&d, i ? "HQgQi" : "HQiQk");
    }
    buffer_append_text(&cpp, "Evv");
    buffer_append_text(&d, "Zv");
    assert_named(buffer_text(&cpp), buffer_text(&cpp), "");
    assert_named(buffer_text(&d), buffer_text(&d), "");
    assert_named("_D1fFHiiHQeQgZv", "f", "f(int[int], int[int][int[int]])");
}

TEST(msvc_symbols_read_as_the_names_in_a_pdb_do)
{
    assert_named("?area@geometry@@YANAEBUCircle@1@@Z", "geometry::area",
                 "geometry::area(geometry::Circle const&)");
    assert_named("??1?$Box@H@@QEAA@XZ", "Box<int>::~Box<int>", "Box<int>::~Box<int>()");
    assert_named("??R<lambda_1>@?0??run@@YAXXZ@QEBA?A?<auto>@@H@Z",
                 "`run'::`1'::<lambda_1>::operator()",
                 "`run'::`1'::<lambda_1>::operator()(int) const");
    assert_named("?call@@YAXP6AHPEAY02D@ZP8Point@@EAAXXZ@Z", "call",
                 "call(int (*)(char (*)[3]), void (Point::*)())");
    assert_named("?move@Both@@W7EAAXJ@Z", "Both::move`adjustor{8}'",
                 "Both::move`adjustor{8}'(long)");
    assert_named("??__Ecart@shop@@YAXXZ", "`dynamic initializer for 'shop::cart''",
                 "`dynamic initializer for 'shop::cart''()");
}

TEST(an_msvc_symbol_stays_if_it_is_hashed_cut_deep_or_huge)
{
    assert_named("??@a6a285da2eea70dba6b578022be61d81@", "??@a6a285da2eea70dba6b578022be61d81@",
                 "");
    assert_named("?area@geometry@@YANAEBU", "?area@geometry@@YANAEBU", "");
    AUTO_VECTOR struct buffer deep = {0}, huge = {0};
    buffer_append_text(&deep, "?f@@YAX");
    for (int i = 0; i < 2000; i++)
        buffer_append_text(&deep, "PEA");
    buffer_append_text(&deep, "H@Z");
    assert_named(buffer_text(&deep), buffer_text(&deep), "");
    // Each parameter points to a function that takes the one before ten times.
    buffer_append_text(&huge, "?f@@YAXPEAH");
    for (int i = 0; i < 9; i++) {
        buffer_append_text(&huge, "P6AX");
        for (int copy = 0; copy < 10; copy++)
            buffer_printf(&huge, "%d", i);
        buffer_append_text(&huge, "@Z");
    }
    buffer_append_text(&huge, "@Z");
    assert_named(buffer_text(&huge), buffer_text(&huge), "");
}
