//! A user's program, built by `suite/consumer.rs`. It prints its own actions and its plugin's.

use crewmaster::{action, dispatch};
use plugin as _;

const MOST: u64 = 64;

#[dispatch]
fn execute(action: &str, count: u64) -> String {
    match action {
        "repeat" => repeat(count),
        /// Say hello.
        #[action]
        "hello" => {
            let name = "world";
            format!("hello, {name}")
        }
        _ => String::new(),
    }
}

/// Repeat a word.
#[action]
fn repeat(#[param("How often.", default = 2, max = MOST)] count: u64) -> String {
    (0..count).map(|_| "again").collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    assert_eq!(execute("repeat", 1), "again");
    println!("{}", serde_json::to_string(&crewmaster::catalog()?)?);
    Ok(())
}
