//! Prints the nanoseconds that serde alone takes for each timed call: no look-up, no validation.

use std::hint::black_box;

use bench_calls::{Filter, NESTED, SCALARS, time};
use serde::Deserialize;

#[derive(Deserialize)]
struct Scalars {
    value_0: String,
    value_1: u32,
    value_2: bool,
}

#[derive(Deserialize)]
struct Nested {
    value_0: String,
    value_1: Filter,
}

#[tokio::main]
async fn main() {
    let scalars = || async {
        let Scalars { value_0, value_1, value_2 } =
            serde_json::from_str(black_box(SCALARS)).unwrap();
        (1 + value_0.len() + value_1 as usize + usize::from(value_2)).to_string()
    };
    let nested = || async {
        let Nested { value_0, value_1 } = serde_json::from_str(black_box(NESTED)).unwrap();
        (1 + value_0.len() + value_1.weight()).to_string()
    };
    println!("{}\n{}", time(scalars).await, time(nested).await);
}
