#!/usr/bin/env python3
"""Prints one day of sample sales as CSV. The same arguments always give the same rows."""

import argparse
import random


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("date", help="the date of the sales, as YYYY-MM-DD")
    parser.add_argument("--scale", type=int, default=1, help="the factor by which to multiply each amount")
    arguments = parser.parse_args()

    generator = random.Random(arguments.date)
    print("sold,channel,amount")
    for _ in range(int(generator.uniform(480, 520))):
        channel = "web" if generator.random() < 0.3 else "shop"
        print(f"{arguments.date},{channel},{generator.uniform(5, 80) * arguments.scale:.2f}")


if __name__ == "__main__":
    main()
