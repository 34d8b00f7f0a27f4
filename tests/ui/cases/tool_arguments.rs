use crewmaster::{Context, tool};

#[tool]
fn owned(_context: Context, _out: &mut String, (_a, _b): (u8, u8)) {}

#[tool]
fn skipped(#[param(skip)] _id: u64, #[param(required = false)] _limit: u8) {}

#[tool]
#[param(other: u8)]
fn generic<T>(_value: T) {}

#[tool]
fn opaque() -> impl Future<Output = u8> {
    async { 1 }
}

#[tool]
struct NoFunction;

fn main() {}
