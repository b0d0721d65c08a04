"""Speed and memory, each ratio measured side by side in one run. The other tools come with the `bench` extra."""
