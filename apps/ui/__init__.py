"""What every page shares: template tags, colours, downloads and error pages."""
