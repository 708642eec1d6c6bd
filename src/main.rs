//! The `galpi` command.

fn main() -> std::process::ExitCode {
    galpi::cli::main()
}
