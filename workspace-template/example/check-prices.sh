#!/bin/sh
# Passes if every item in the price list has a price in whole won.
if tail -n +2 site/prices.csv | tr -d '\r' | grep -vE '^[^,]+,[0-9]+$'; then
  echo "The lines above have no price in whole won."
  exit 1
fi
echo "Every price is in whole won."
