//! One catalog for a fleet of processes, and calls to any of its tools.
//!
//! ```
//! use crewmaster::mesh::{Client, LocalBus, Node, Reach};
//! use crewmaster::{Context, Registry};
//!
//! /// Read the gauge.
//! #[crewmaster::tool(category = "read")]
//! fn gauge() -> f64 {
//!     2.5
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
//! let bus = LocalBus::new();
//! let _head = Node::new("core", "head").global(Registry::new()).start(bus.clone()).await?;
//! let _edge = Node::new("west", "pump-1").plugin("boiler", Registry::collect()?).start(bus.clone()).await?;
//!
//! let client = Client::new(bus);
//! let inventory = client.get_capability_inventory(&Reach::Global, false).await?;
//! let arguments = r#"{"region": "west", "agent": "pump-1", "pluginid": "boiler"}"#;
//! let output = client.runner(inventory.catalog())?.call("gauge", arguments, &Context::default()).await?;
//! assert_eq!(output.to_string(), "2.5");
//! # Ok(()) }
//! ```

mod address;
mod answer;
mod bus;
mod claim;
mod client;
mod compress;
mod fan_out;
mod fleet;
mod hosted;
mod inventory;
mod local;
mod member;
#[cfg(feature = "nats")]
mod nats;
mod node;
mod roster;
mod running;
mod serve;
mod source_error;
mod wire;

pub use self::address::{Destination, Reach};
pub use self::bus::{Bus, Packet};
pub use self::client::Client;
pub use self::fleet::Fleet;
pub use self::inventory::Inventory;
pub use self::local::LocalBus;
#[cfg(feature = "nats")]
pub use self::nats::{NatsBus, NatsOptions};
pub use self::node::Node;
pub use self::running::RunningNode;
pub use self::source_error::SourceError;
