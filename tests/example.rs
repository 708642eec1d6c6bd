//! The worked example that `init --example` builds.

use crate::support::{Sandbox, each};

#[test]
fn the_example_is_a_sound_workspace_with_work_in_progress() {
    let sandbox = Sandbox::empty();
    assert!(sandbox.text("init --example").contains("Handoff"));
    assert_eq!(sandbox.json("doctor")["total"], 0);
    assert_eq!(sandbox.json("show T-prices")["evidence"], "verified");
    assert_eq!(each(&sandbox.json("resume")["active"], "id"), ["T-order"]);
}
