//! [`Fleet`]: a fleet's tools, kept up to date.

use std::time::Duration;

use futures_util::stream::BoxStream;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::roster::{HEARTBEAT, Roster};
use super::{Client, Inventory, Reach};
use crate::registry::changes_of;
use crate::{Catalog, Context, Error, Registry, ToolSource};

/// How often to check whether a node has come or gone.
const TICK: Duration = Duration::from_millis(250);
/// How often to take an inventory anyway, since a node may have changed its tools.
const REFRESH: Duration = Duration::from_secs(30);
/// The most destinations that a tool's description lists.
const SOURCES_NAMED: usize = 10;

/// A [`ToolSource`] that follows the nodes of a fleet as they come and go. See [`Client::follow`].
#[derive(Clone, Debug)]
pub struct Fleet(watch::Receiver<Registry>);

impl Client {
    /// The tools in `scope`, now and as they change. Each description ends with where the tool
    /// runs, so that a model can address it. If a later inventory fails, the tools stay as they
    /// were.
    ///
    /// ```
    /// use crewmaster::mesh::{Client, LocalBus, Node, Reach};
    /// use crewmaster::{Context, Registry, ToolSource};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// let bus = LocalBus::new();
    /// let _head = Node::new("core", "head").global(Registry::new()).start(bus.clone()).await?;
    /// let fleet = Client::new(bus).follow(Reach::Global).await?; // give it to a server or an agent
    /// assert!(fleet.snapshot(&Context::default()).is_empty());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the first inventory does.
    pub async fn follow(&self, scope: Reach) -> Result<Fleet, Error> {
        let roster = Roster::open(&*self.bus).await?;
        let catalog = with_locations(&self.get_capability_inventory(&scope, false).await?);
        let (sender, receiver) = watch::channel(self.runner(&catalog)?);
        tokio::spawn(self.clone().keep_up(scope, roster, catalog, sender));
        Ok(Fleet(receiver))
    }

    /// Takes a new inventory whenever one is due, until the last `Fleet` is dropped.
    async fn keep_up(
        self,
        scope: Reach,
        mut roster: Roster,
        mut known: Catalog,
        sender: watch::Sender<Registry>,
    ) {
        let mut due = Instant::now() + REFRESH;
        while !sender.is_closed() {
            sleep(TICK).await;
            if !roster.update(HEARTBEAT * 2 + TICK) && Instant::now() < due {
                continue;
            }
            let inventory = self.get_capability_inventory(&scope, false).await;
            due = Instant::now() + if inventory.is_ok() { REFRESH } else { HEARTBEAT };
            match inventory
                .map(|inventory| with_locations(&inventory))
                .and_then(|catalog| Ok((self.runner(&catalog)?, catalog)))
            {
                Ok((tools, catalog)) if catalog != known => {
                    (known, _) = (catalog, sender.send_replace(tools))
                }
                Ok(_) => {}
                Err(error) => tracing::warn!(%error, "cannot take the fleet's inventory"),
            }
        }
    }
}

/// The inventory's catalog, with "Runs at: .." added to each description.
fn with_locations(inventory: &Inventory) -> Catalog {
    let mut catalog = inventory.catalog().clone();
    for action in catalog.manifests.iter_mut().flat_map(|manifest| &mut manifest.actions) {
        let places = inventory.sources(action.name()).map(|source| {
            source.routing().map(|(name, id)| format!("{name}={id}")).collect::<Vec<_>>().join(" ")
        });
        let mut places: Vec<_> = places.filter(|place| !place.is_empty()).collect();
        places.sort();
        let more = places.len().saturating_sub(SOURCES_NAMED);
        places.truncate(SOURCES_NAMED);
        places.extend((more > 0).then(|| format!("and {more} more")));
        if !places.is_empty() {
            action.schema.description =
                format!("{}\n\nRuns at: {}.", action.description(), places.join("; "))
                    .trim_start()
                    .to_owned();
        }
    }
    catalog
}

impl ToolSource for Fleet {
    fn snapshot(&self, _: &Context) -> Registry {
        self.0.borrow().clone()
    }

    fn changes(&self) -> Option<BoxStream<'static, ()>> {
        Some(changes_of(self.0.clone()))
    }
}
