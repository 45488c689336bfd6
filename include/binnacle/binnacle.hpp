// The whole core in one include.
#pragma once
