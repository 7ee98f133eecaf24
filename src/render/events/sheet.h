// Events as the rows of a workbook. They have the columns of CSV, and one for each field.
#pragma once

#include "analysis/events/listing.h"

// The columns are known only after the last event, so this reads the whole listing into a temporary
// file, and returns a cursor over that. The listing's shape must be LISTING_BARE, and it must
// outlive the cursor.
MUST_CHECK struct error *event_sheet_create(struct event_listing *listing, struct row_cursor **ret);
