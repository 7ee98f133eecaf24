// Events as the rows of a workbook. They have the columns of CSV, and one for each field.
#pragma once

#include "analysis/events/listing.h"

// Only the last event settles what the columns are, so this reads all of the listing into a
// temporary file, and gives a cursor over that. The listing's shape is LISTING_BARE, and it must
// last as long.
MUST_CHECK struct error *event_sheet_create(struct event_listing *listing, struct row_cursor **ret);
