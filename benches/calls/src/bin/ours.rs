//! Serves on stdio, or with `time` prints the nanoseconds of each timed call.

use std::hint::black_box;

use bench_calls::{CALLS, Filter, Mode, Report, time};
use crewmaster::{Context, Error, Registry};

include!(concat!(env!("OUT_DIR"), "/ours.rs"));

#[tokio::main]
async fn main() -> Result<(), Error> {
    let (registry, context) = (Registry::collect()?, Context::default());
    if std::env::args().len() == 1 {
        return crewmaster::mcp::serve_stdio(registry).await;
    }
    for [name, arguments, answer] in CALLS {
        let call = || async {
            registry.call(name, black_box(arguments), &context).await.unwrap().into_text()
        };
        assert_eq!(call().await, answer);
        println!("{}", time(call).await);
    }
    Ok(())
}
