"""What a site engineer reads: `inventory.csv` and `index.html`."""
