//! A user's library, which depends on crewmaster under another name.

use tools::schemars::JsonSchema;

#[derive(JsonSchema)]
#[schemars(crate = "tools::schemars")]
pub struct Setting {
    pub zone: Option<String>,
    pub litres: u16,
}

#[derive(Default)]
pub struct Pump {
    is_running: bool,
}

#[tools::capabilities(crate = tools, namespace = "pump")]
impl Pump {
    #[tools::dispatch]
    pub fn execute(&mut self, action: &str) {
        match action {
            "start" => self.start(),
            /// Stop the pump.
            #[tools::action]
            #[returns(setting: Setting, "What it last ran at.")]
            "stop" | "halt" => self.is_running = false,
            _ => {}
        }
    }

    /// Start the pump.
    #[tools::action(idempotent)]
    fn start(&mut self) {
        self.is_running = true;
    }
}
