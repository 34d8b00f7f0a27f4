//! Starts a real `nats-server` for a test, on free loopback ports.

use std::process::{Command, Stdio};
use std::time::Duration;

use crewmaster::mesh::NatsBus;
use tempfile::TempDir;

use crate::interop::Process;

pub struct Broker {
    process: Process,
    folder: TempDir,
    pub url: String,
    pub websocket_url: String,
}

impl Broker {
    pub fn start(settings: &str) -> Broker {
        Broker::on_port("-1", settings)
    }

    fn on_port(port: &str, settings: &str) -> Broker {
        let folder = tempfile::tempdir().unwrap();
        let config = folder.path().join("config");
        let websocket = "websocket { host: 127.0.0.1, port: -1, no_tls: true }";
        std::fs::write(&config, format!("host: 127.0.0.1\nport: {port}\n{websocket}\n{settings}"))
            .unwrap();
        let mut command = Command::new("nats-server");
        let process = Process(
            command
                .arg("-c")
                .arg(config)
                .arg("--ports_file_dir")
                .arg(folder.path())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let file = folder.path().join(format!("nats-server_{}.ports", process.0.id()));
        let read = |_| {
            std::thread::sleep(Duration::from_millis(10));
            serde_json::from_slice::<serde_json::Value>(&std::fs::read(&file).ok()?).ok()
        };
        let ports = (0..3_000).find_map(read).expect("nats-server did not start");
        let [url, websocket_url] =
            ["nats", "websocket"].map(|kind| ports[kind][0].as_str().unwrap().to_owned());
        Broker { process, folder, url, websocket_url }
    }

    pub async fn connect(&self) -> NatsBus {
        NatsBus::connect(&self.url).await.unwrap()
    }

    /// Kills the server, and returns a function that starts another on the same port.
    pub fn kill(self) -> impl FnOnce() -> Broker {
        drop((self.process, self.folder));
        move || Broker::on_port(self.url.rsplit(':').next().unwrap(), "")
    }
}
