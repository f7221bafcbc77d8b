"""All that is known of earlier formats. Loading turns such a file into today's values."""
