//! The background task that keeps a client connected, and its list of tools up to date.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ProtocolVersion, SubscriptionFilter};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::connection::Connection;
use super::link::Link;
use super::{Known, tools};
use crate::{Error, ErrorKind};

/// The first and the longest pause before reconnecting. The pause doubles with each failure.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// The least time between two lists, however often a server announces a change.
const BETWEEN_LISTS: Duration = Duration::from_millis(100);

/// Connects and reconnects for ever, and publishes each new list in `known`.
pub(super) async fn follow(link: Arc<Link>, known: watch::Sender<Known>) {
    let (mut pause, mut last_trouble) = (FIRST_PAUSE, None);
    loop {
        let began = Instant::now();
        let Err(trouble) = follow_connection(&link, &known).await;
        if began.elapsed() > LONGEST_PAUSE {
            (pause, last_trouble) = (FIRST_PAUSE, None);
        }
        if last_trouble.as_ref() != Some(&trouble) {
            (link.remote.settings.on_trouble)(&trouble);
        }
        // The last good list stays, so that a call of one of its tools reconnects or says what is
        // wrong.
        known.send_if_modified(|known| {
            let is_first = known.is_none();
            if !matches!(known, Some(Ok(_))) {
                *known = Some(Err(trouble.clone()));
            }
            is_first
        });
        last_trouble = Some(trouble);
        _ = timeout(pause, link.opened.notified()).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// Keeps the list up to date over one connection, until something goes wrong.
async fn follow_connection(
    link: &Arc<Link>,
    known: &watch::Sender<Known>,
) -> Result<Infallible, Error> {
    let connection = link.connection().await?;
    let news = &connection.news;
    let lists = async {
        loop {
            let listed = link.in_time("list its tools", tools::list(link, &connection)).await?;
            if !matches!(&*known.borrow(), Some(Ok(tools)) if tools.listed == listed) {
                known.send_replace(Some(Ok(Arc::new(tools::adopt(link, listed)))));
            }
            if news.ended.run_until_cancelled(news.list_changed.notified()).await.is_none() {
                return Err(link.remote.error(ErrorKind::Transport, connection.ending().await));
            }
            sleep(BETWEEN_LISTS).await;
        }
    };
    tokio::select! {
        trouble = lists => trouble,
        never = subscribe(&connection) => Ok(never),
    }
}

/// Stays subscribed to changes of the list. From 2026-07-28 on, a server announces them only to a
/// client that has subscribed.
async fn subscribe(connection: &Connection) -> Infallible {
    let is_needed = connection.peer.peer_info().is_some_and(|server| {
        let tools = server.capabilities.tools.as_ref();
        server.protocol_version >= ProtocolVersion::NO_INITIALIZE
            && tools.is_some_and(|tools| tools.list_changed == Some(true))
    });
    if !is_needed {
        return std::future::pending().await;
    }
    let (mut filter, mut pause) = (SubscriptionFilter::default(), FIRST_PAUSE);
    filter.tools_list_changed = Some(true);
    loop {
        if let Ok(mut subscription) = connection.peer.listen(filter.clone()).await {
            // The list may have changed while no one was listening.
            connection.news.list_changed.notify_one();
            while let Ok(Some(_)) = subscription.next().await {}
            pause = FIRST_PAUSE;
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
