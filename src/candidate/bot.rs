//! What the pipe and a child have in common.

use crate::exam::Handling;

/// How a bot that speaks the line protocol is treated.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BotPace {
    pub window: usize,
    pub timeout_s: f64,
}

impl Default for BotPace {
    fn default() -> Self {
        Self { window: 1, timeout_s: 600.0 }
    }
}

impl BotPace {
    pub fn handling(self, restartable: bool) -> Handling {
        Handling { timeout_s: Some(self.timeout_s), restartable, ..Handling::holding(self.window) }
    }
}
