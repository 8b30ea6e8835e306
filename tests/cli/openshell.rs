//! `paveo gate openshell`, called by a `grpcio` client that stands in for the gateway.

use std::process::Command;

use paveo::policy::starters;

use crate::generated::assert_current;
use crate::harness::{Home, PAVEO, Run, installed, python, repo};

const WIRE: &str = "src/doors/openshell/wire";

/// Runs a function of `openshell_scenarios.py` under the starter, with this `action` on injections.
fn scenario(name: &str, action: &str) {
    let Some(python) = python(name) else { return };
    let (_, starter) = starters::ALL.iter().find(|(name, _)| *name == "openshell").unwrap();
    let home = Home::with_policy(&starter.replace("action: flag", &format!("action: {action}")));
    let mut client = home.program(python.get_program());
    client.arg("-B").arg(repo("tests/cli/openshell_scenarios.py")).args([PAVEO, name]);
    Run::of(&mut client, b"").exits(0);
}

macro_rules! scenarios {
    ($($name:ident: $action:literal,)*) => {$(
        #[test]
        fn $name() {
            scenario(stringify!($name), $action);
        }
    )*};
}

scenarios! {
    it_describes_itself_and_takes_no_config: "flag",
    every_part_of_a_request_is_read: "flag",
    an_injection_taints_its_own_sandbox_only: "flag",
    a_stream_is_blocked_wherever_it_is_cut: "block",
    a_response_that_cannot_be_read_is_blocked: "flag",
    without_the_gate_nothing_passes: "flag",
    only_the_gateways_tokens_are_believed: "flag",
    keys_are_read_as_people_save_them: "flag",
}

#[test]
fn plaintext_is_only_for_loopback_and_only_when_asked_for() {
    let home = Home::new();
    home.run(&["gate", "openshell"]).exits(2).says("--tls-cert");
    // An address for documentation, which no machine could listen on anyway.
    home.run(&["gate", "openshell", "--plaintext", "--listen=192.0.2.1:0"]).refuses(2, "loopback");
    home.run(&["gate", "openshell", "--plaintext", "--gateway-id=g"]).exits(2).says("--gateway-id");
}

#[test]
fn the_generated_messages_are_current() {
    let Some(rustfmt) = installed("rustfmt", "OpenShell's generated messages") else { return };
    let protos = protox::compile(["middleware.proto"], [repo(WIRE)]).unwrap().file;
    let module = prost_build::Module::from_protobuf_package_name;
    let files = prost_build::Config::new()
        .generate(protos.into_iter().map(|f| (module(f.package()), f)).collect());
    let formatted = files.unwrap().into_iter().map(|(module, code)| {
        let mut rustfmt = Command::new(&rustfmt);
        let code = Run::of(rustfmt.current_dir(repo("")), code.as_bytes()).exits(0).stdout;
        (module.to_file_name_or(""), code)
    });
    assert_current(&format!("{WIRE}/generated"), &formatted.collect());
}
