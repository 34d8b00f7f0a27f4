//! Compiles each wrong use of the macros in this folder, and compares the compiler's errors with
//! the `.stderr` file beside it. `TRYBUILD=overwrite` rewrites those files.

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
